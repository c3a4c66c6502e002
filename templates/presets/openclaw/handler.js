import { exec } from "node:child_process";
import { join } from "node:path";

const hooks = {{ hooks | tojson }};
const agents = {{ agents | tojson }};

// OpenClaw waits for this. It never fails, and says nothing to the agent.
export default function handler(event) {
  const hook = hooks[event.action];
  const agent = /^agent:([^:]+):/.exec(event.sessionKey)?.[1] ?? "main";
  const database = join(agents, agent, "agent", "openclaw-agent.sqlite");
  return new Promise((done) => {
    const { stdin } = exec(hook.command, { timeout: hook.timeout * 1000 }, () => done());
    stdin.on("error", () => {});
    stdin.end(JSON.stringify({ transcript_path: `${database}::session ${event.context.sessionId}` }));
  });
}
