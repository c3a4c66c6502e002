"""Telling the keeper that a round found what they watch for. The being has no part in it."""

from sieve.records.household import Being
from sieve.records.rounds import RoundReport
from sieve.rounds.round import Round
from sieve.scoring.gate import Gate
from sieve.system.processes import run_shell

_TIMEOUT_SECONDS = 60


def sound_alarm(revealed: Round, being: Being, report: RoundReport) -> None:
    """Run the keeper's command if a pin is broken or a watched finding appears.

    The findings go to its standard input, never into its command line.
    """
    if not being.alarm or revealed.records.of("alarm"):
        return
    if failures := Gate.parse(being.alarm_on).failures(report):
        result = run_shell(
            being.alarm,
            environment={"SIEVE_BEING": being.name, "SIEVE_ROUND": report.round},
            folder=str(revealed.household.home),
            stdin="".join(f"{report.round}: {failure}\n" for failure in failures),
            timeout=_TIMEOUT_SECONDS,
        )
        revealed.append("alarm", {"findings": len(failures), "status": result.status})
