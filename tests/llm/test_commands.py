from sieve.llm.chat import Prompt, open_chat

SCHEMA = {"type": "object", "properties": {"n": {"type": "integer"}}}
COUNT = Prompt(system="Be brief.", shared="A text.\n", user="Count.", json_schema=SCHEMA)


def test_a_command_gets_the_whole_request_as_one_text(tmp_path):
    reply = open_chat(f"command:cat > {tmp_path}/asked; echo 'So: {{\"n\": 2}}.'").complete(COUNT)
    assert (reply.status, reply.data) == ("ok", {"n": 2})
    assert (tmp_path / "asked").read_text() == (
        "Be brief.\n\nA text.\n\nCount.\n\n"
        "Reply with one JSON object and nothing else. It must follow this JSON Schema:\n"
        '{"type": "object", "properties": {"n": {"type": "integer"}}}\n'
    )
