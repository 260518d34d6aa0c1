def test_a_file_gives_the_cause_as_plain_text(user):
    log = "\x1b[31mOSError: [Errno 28] No space left on device: '/tmp/[bold]x[/bold]'\x1b[0m"
    (user.folder / "train.log").write_text(log, "utf-16")
    out = user.provision("explain", "train.log").out
    assert out.startswith("error: A disk is full, at /tmp/[bold]x[/bold]. [disk-full]")
    assert "\x1b" not in out


def test_a_pipe_gives_json_under_the_users_visible_gpus(user):
    log = "Attempting to deserialize object on CUDA device 3 but torch.cuda.device_count() is 1."
    answer = user.provision("explain", "--json", stdin=log, CUDA_VISIBLE_DEVICES="3").json
    (finding,) = answer["findings"]
    assert answer["recognised"]
    assert (finding["code"], finding["severity"]) == ("checkpoint-device", "error")
    assert "cuda:0 is physical GPU 3" in finding["evidence"][1]


def test_an_unknown_error_is_not_guessed_at(user):
    out = user.provision("explain", "-", stdin="step 1\nKeyError: 'label'\n").out
    assert out.startswith("not recognised")
    assert "KeyError: 'label'" in out


def test_an_empty_log_hints_at_standard_error(user):
    assert "2>&1" in user.provision("explain").out


def test_a_missing_file_is_bad_input(user):
    assert "Cannot read gone.log: No such file" in user.provision("explain", "gone.log", expect=2).err


def test_an_unknown_error_after_a_known_one_does_not_clear_the_environment(user):
    log = (
        "WARNING[XFORMERS]: xFormers can't load C++/CUDA extensions. xFormers was built for:\n"
        "    PyTorch 2.1.2+cu121 with CUDA 1201 (you have 2.2.2+cu121)\n"
        'Traceback (most recent call last):\n  File "a.py", line 1, in <module>\nAssertionError\n'
    )
    out = user.provision("explain", stdin=log).out
    assert "Fix that one first.\n\nThe log also shows:\n" in out
