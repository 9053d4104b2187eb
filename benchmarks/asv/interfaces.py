"""Every policy through every interface. Uses only the public API, so it runs against any release."""

import subprocess
import sys
import tempfile
from pathlib import Path

import fastbandit as fb

from .cases import CASES, HOLDER_PARAMETERS, concave_quadratic, get_case


class EachPolicy:
    params = tuple(CASES)
    param_names = ("policy",)

    def setup(self, name):
        self.make_policy, self.env = get_case(name)
        self.trained_policy = self.make_policy(rng=0)
        self.history = fb.simulate(self.trained_policy, self.env, 2000, history=True, rng=0).history
        self.arm_features = None if self.env.offers is None else self.env.offers[0]
        self.directory = tempfile.TemporaryDirectory()

    def teardown(self, name):
        self.directory.cleanup()

    def time_simulate_100000(self, name):
        fb.simulate(self.make_policy(rng=0), self.env, 10**5, rng=0)

    def time_ask_tell_2000(self, name):
        policy = self.make_policy(rng=0)
        for reward in self.history.reward.tolist():
            policy.tell(policy.ask(self.arm_features), reward)

    def time_observe_2000_and_recommend(self, name):
        policy = self.make_policy(rng=0)
        for x, reward in zip(self.history.x, self.history.reward, strict=True):
            policy.observe(x, reward)
        policy.recommend(self.arm_features)

    def time_save_and_load(self, name):
        path = Path(self.directory.name) / "policy.npz"
        self.trained_policy.save(path)
        fb.load(path)

    def peakmem_simulate_ten_million(self, name):
        fb.simulate(self.make_policy(rng=0), self.env, 10**7, rng=0)


class PythonObjective:
    def time_named_box_10000(self):
        box = fb.Box({"rate": fb.Real(1e-4, 1, log=True), "depth": fb.Integer(1, 8)})
        env = fb.Environment(box, mean=lambda x: x["depth"] / 8)
        policy = fb.UCBMeta(box, alpha=2, horizon=10**4, **HOLDER_PARAMETERS, rng=0)
        fb.simulate(policy, env, 10**4, rng=0)

    def time_array_box_10000(self):
        env = fb.Environment(fb.Box([(0, 1)]), mean=concave_quadratic.py_func)
        policy = fb.UCBMeta(env.space, alpha=2, horizon=10**4, **HOLDER_PARAMETERS, rng=0)
        fb.simulate(policy, env, 10**4, rng=0)


class Maximize:
    params = (200, 10**4, 10**6)
    param_names = ("horizon",)

    def setup(self, horizon):
        self.time_noise_free(10)  # compiles the objective

    def time_noise_free(self, horizon):
        fb.maximize(concave_quadratic, [(0, 1)] * 3, horizon=horizon, rng=0)


class CommandLine:
    def time_list(self):
        subprocess.run([sys.executable, "-m", "fastbandit", "list"], check=True, capture_output=True)

    def timeraw_import(self):
        return "import fastbandit"
