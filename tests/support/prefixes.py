"""The least that `provision run` accepts as an environment, for tests that are not about installing."""

from provision.environment.state import State, write_state


def bare_prefix(user, cuda="11.7", archs=("sm_70", "sm_80", "sm_86"), name="env"):
    prefix = user.root / name
    (prefix / "bin").mkdir(parents=True)
    write_state(State(str(user.folder), str(prefix), ready=True, cuda=cuda, archs=list(archs)))
    return prefix
