"""Usage: peer.py IMAGE FOLDER BASE_URL. Runs mini-swe-agent 2, with its SWE-bench settings, and prints what it submits."""

import sys

import litellm.cost_calculator  # The peer uses it, and litellm no longer loads it unasked.
import yaml
from minisweagent.agents.default import DefaultAgent
from minisweagent.config import builtin_config_dir
from minisweagent.environments.docker import DockerEnvironment
from minisweagent.models.litellm_model import LitellmModel

image, folder, base_url = sys.argv[1:]
settings = yaml.safe_load((builtin_config_dir / "benchmarks" / "swebench.yaml").read_text())
del settings["environment"]["environment_class"]
run_args = ["--rm", "--init", "--network", "none", "--entrypoint", ""]
endpoint = {"api_base": base_url, "api_key": "none"}

environment = DockerEnvironment(**settings["environment"] | {"image": image, "cwd": folder, "run_args": run_args})
model = LitellmModel(**settings["model"] | {"model_name": "openai/gpt-4.1", "model_kwargs": endpoint})
agent = DefaultAgent(model, environment, **settings["agent"] | {"cost_limit": 0, "step_limit": 0})
sys.stdout.write(agent.run("Follow the recording.")["submission"])
