"""microchain as a contestant. See ../tokens/contestant.ts for what it reads and writes."""

import contextlib
import io
import json
import sys
import time

from microchain import LLM, Agent, Engine, Function, OpenAIChatGenerator
from microchain.functions import Stop


def build(job):
    class ReadPage(Function):
        description = job["description"]
        example_args = [1]

        def __call__(self, page: int):
            return job["pages"][page]

    engine = Engine()
    engine.register(ReadPage())
    engine.register(Stop())
    generator = OpenAIChatGenerator(model=job["model"], api_key="none", api_base=job["url"])
    agent = Agent(llm=LLM(generator=generator), engine=engine)
    agent.system_prompt = f"{job['instructions']}\n\n{engine.help}\nOnly output function calls."
    agent.prompt = job["request"]
    return agent


for line in sys.stdin:
    job = json.loads(line)
    agent = build(job)
    # It prints every step, and a terminal's time is not its own.
    with contextlib.redirect_stdout(io.StringIO()):
        before = time.process_time()
        agent.run(iterations=len(job["pages"]) + 1)
        spent = time.process_time() - before
    print(spent * 1000, flush=True)
