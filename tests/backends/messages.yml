# What uv 0.13 and py-rattler 0.30 printed against a loopback server, with its port and the paths replaced.
uv conflict: |-
  error: No solution found when resolving dependencies
    cause: Because all versions of old-tool depend on numpy<2 and you require old-tool, we can conclude that you require numpy<2.
           And because you require numpy==2.2.0, we can conclude that your requirements are unsatisfiable.
uv pinned framework: |-
  error: No solution found when resolving dependencies
    cause: Because all versions of attention depend on torch==2.7.1 and you require attention, we can conclude that you require torch==2.7.1.
           And because you require torch==2.10.0, we can conclude that your requirements are unsatisfiable.
uv missing pin: |-
  error: No solution found when resolving dependencies
    cause: Because there is no version of sympy==9.9 and you require sympy==9.9, we can conclude that your requirements are unsatisfiable.
uv pin after the date: |-
  error: No solution found when resolving dependencies
    cause: Because nvidia-nccl-cu12==2.27.5 was published after the exclude newer time and torch>=2.10.0 depends on nvidia-nccl-cu12==2.27.5, we can conclude that torch>=2.10.0 cannot be used.
           And because you require torch==2.10.0, we can conclude that your requirements are unsatisfiable.
uv range after the date: |-
  error: No solution found when resolving dependencies
    cause: Because nvidia-cuda-nvrtc-cu12{platform_machine == 'x86_64' and sys_platform == 'linux'}>12.0.76 was published after the exclude newer time and torch==2.1.2 depends on nvidia-cuda-nvrtc-cu12{platform_machine == 'x86_64' and sys_platform == 'linux'}==12.1.105, we can conclude that torch==2.1.2 cannot be used.
           And because you require torch==2.1.2, we can conclude that your requirements are unsatisfiable.
uv no wheel: |-
  error: No solution found when resolving dependencies
    cause: Because fused==1.0 has no usable wheels and only fused==1.0 is available, we can conclude that all versions of fused cannot be used.
           And because you require fused, we can conclude that your requirements are unsatisfiable.

  hint: Wheels are required for `fused` because building from source is disabled for all packages (i.e., with `--no-build`)
uv build imports torch: |-
  error: Failed to build `fused==1.0`
    cause: The build backend returned an error
    cause: Call to `backend.get_requires_for_build_wheel` failed (exit status: 1)

           [stderr]
           Traceback (most recent call last):
             File "<string>", line 8, in <module>
             File "/tmp/work/cache/sdists-v11/index/439b83484b2b3022/fused/1.0/__DGuaPlGAQSu9CY/src/backend.py", line 1, in <module>
               import torch
           ModuleNotFoundError: No module named 'torch'

  hint: This error likely indicates that `fused@1.0` depends on `torch`, but doesn't declare it as a build dependency. If `fused` is a first-party package, consider adding `torch` to its `build-system.requires`. Otherwise, either add it to your `pyproject.toml` under:

  [tool.uv.extra-build-dependencies]
  fused = ["torch"]

  or `uv pip install torch` into the environment and re-run with `--no-build-isolation`.
uv build imports pkg_resources: |-
  error: Failed to build `ancient==1.0`
    cause: The build backend returned an error
    cause: Call to `backend.get_requires_for_build_wheel` failed (exit status: 1)

           [stderr]
           Traceback (most recent call last):
             File "<string>", line 8, in <module>
             File "/tmp/work/cache/sdists-v11/index/439b83484b2b3022/ancient/1.0/1vy4ukJMlU2P9DY6/src/backend.py", line 1, in <module>
               import pkg_resources
           ModuleNotFoundError: No module named 'pkg_resources'

  hint: This error likely indicates that `ancient@1.0` depends on `pkg_resources`, but doesn't declare it as a build dependency. If `ancient` is a first-party package, consider adding `pkg_resources` to its `build-system.requires`. Otherwise, either add it to your `pyproject.toml` under:

  [tool.uv.extra-build-dependencies]
  ancient = ["pkg_resources"]

  or `uv pip install pkg_resources` into the environment and re-run with `--no-build-isolation`.
uv unknown extra: |-
  Resolved 1 package in 6ms
  warning: The package `sympy==1.14.0` does not have an extra named `fast`
uv index offline: |-
  error: No solution found when resolving dependencies
    cause: Because sympy was not found in the cache and you require sympy, we can conclude that your requirements are unsatisfiable.

  hint: Packages were unavailable because the network was disabled. When the network is disabled, registry packages may only be read from the cache.
uv index untrusted: |-
  error: Failed to fetch: https://127.0.0.1:8000/pypi/sympy/
    cause: error sending request for url (https://127.0.0.1:8000/pypi/sympy/)
    cause: client error (Connect)
    cause: invalid peer certificate: UnknownIssuer

  hint: Consider enabling use of system TLS certificates with the `--system-certs` command-line flag
uv index refused: |-
  error: Failed to fetch: http://127.0.0.1:8000/offline/pypi/sympy/
    cause: error sending request for url (http://127.0.0.1:8000/offline/pypi/sympy/)
    cause: client error (Connect)
    cause: tcp connect error
    cause: Connection refused (os error 111)
uv page 404: |-
  error: Failed to read `--find-links` URL: http://127.0.0.1:8000/offline/torch.html
    cause: Failed to fetch: http://127.0.0.1:8000/offline/torch.html
    cause: HTTP status client error (404 File not found) for url (http://127.0.0.1:8000/offline/torch.html)
uv index 401: |-
  error: No solution found when resolving dependencies
    cause: Because ca-certificates was not found in the package registry and you require ca-certificates, we can conclude that your requirements are unsatisfiable.

  hint: An index URL (http://127.0.0.1:8000/pypi) could not be queried due to a lack of valid authentication credentials (401 Unauthorized)
uv index 403: |-
  error: No solution found when resolving dependencies
    cause: Because ca-certificates was not found in the package registry and you require ca-certificates, we can conclude that your requirements are unsatisfiable.

  hint: An index (http://127.0.0.1:8000/pypi) returned a 403 Forbidden error. Check that the index URL is correct and the credentials are valid.
uv index 503: |-
  error: Failed to fetch: http://127.0.0.1:8000/pypi/ca-certificates/
    cause: HTTP status server error (503 Service Unavailable) for url (http://127.0.0.1:8000/pypi/ca-certificates/)
uv verbose: |-
  DEBUG Searching for user configuration in: /home/user/.config/uv/uv.toml
  DEBUG uv 0.13.15 (x86_64-unknown-linux-gnu)
  DEBUG Disabling the uv cache due to `--no-cache`
  DEBUG Checking for Python interpreter at path `/usr/bin/python`
  DEBUG Using Python 3.11.7 interpreter at `/usr/bin/python` for builds
  DEBUG Using request connect timeout of 10s and read timeout of 1s
  DEBUG Solving with installed Python version: 3.11.7
  DEBUG Solving with target Python version: >=3.11.7
  DEBUG Adding direct dependency: torch*
  DEBUG Sending fresh GET request for: http://127.0.0.1:8000/pypi/torch/
  DEBUG Searching for a compatible version of torch (*)
  DEBUG No compatible version found for: torch
  error: No solution found when resolving dependencies
    cause: Because torch was not found in the cache and you require torch, we can conclude that your requirements are unsatisfiable.

  hint: Packages were unavailable because the network was disabled. When the network is disabled, registry packages may only be read from the cache.
uv wheel hash: |-
  Using CPython 3.11.7 interpreter at: /usr/bin/python
  error: Failed to download `pytest-timeout==1.0`
    cause: Hash mismatch for `pytest-timeout==1.0`

           Expected:
             sha256:0000000000000000000000000000000000000000000000000000000000000000

           Computed:
             sha256:45f20b0b3444895bdcba29ba52d65845307ddabd371beb69ce06fc0d9934a25c
uv wheel offline: |-
  Using CPython 3.11.7 interpreter at: /usr/bin/python
  error: Failed to download `aws-checksums==1.0`
    cause: Network connectivity is disabled, but the requested data wasn't found in the cache: http://127.0.0.1:8000/files/aws_checksums-1.0-py3-none-any.whl
uv wheel 404: |-
  Using CPython 3.11.7 interpreter at: /usr/bin/python
  error: Failed to download `ca-certificates==1.0`
    cause: Failed to fetch: http://127.0.0.1:8000/files/ca_certificates-1.0-py3-none-any.whl
    cause: HTTP status client error (404 Not Found) for url (http://127.0.0.1:8000/files/ca_certificates-1.0-py3-none-any.whl)
uv wheel 503: |-
  Using CPython 3.11.7 interpreter at: /usr/bin/python
  error: Failed to download `aws-checksums==1.0`
    cause: Failed to fetch: http://127.0.0.1:8000/files/aws_checksums-1.0-py3-none-any.whl
    cause: HTTP status server error (503 Service Unavailable) for url (http://127.0.0.1:8000/files/aws_checksums-1.0-py3-none-any.whl)
uv wheel cut: |-
  Using CPython 3.11.7 interpreter at: /usr/bin/python
  error: Failed to download `ca-certificates==1.0`
    cause: Failed to write to the distribution cache
    cause: error decoding response body
    cause: request or response body error
    cause: error reading a body from connection
    cause: end of file before message length reached
uv wheel stall: |-
  Using CPython 3.11.7 interpreter at: /usr/bin/python
  error: Failed to download `aws-checksums==1.0`
    cause: Failed to write to the distribution cache
    cause: Failed to download distribution due to network timeout. Try increasing UV_HTTP_TIMEOUT (current value: 1s).
uv wheel reset: |-
  Using CPython 3.11.7 interpreter at: /usr/bin/python
  error: Failed to download `ca-certificates==1.0`
    cause: Failed to fetch: http://127.0.0.1:8000/files/ca_certificates-1.0-py3-none-any.whl
    cause: error sending request for url (http://127.0.0.1:8000/files/ca_certificates-1.0-py3-none-any.whl)
    cause: client error (SendRequest)
    cause: connection closed before message completed
rattler barred: |-
  Cannot solve the request because of: The following packages are incompatible because they require conflicting versions of pytorch
  └─ timm * cannot be installed because there are no viable options:
     └─ timm 1.0 would require
        └─ pytorch *, which cannot be installed because there are no viable options:
           └─ pytorch 2.10.0
  └─ the constraint pytorch <0a0 cannot be fulfilled
rattler excluded: |-
  Cannot solve the request because of: oldtool * cannot be installed because there are no viable options:
  └─ oldtool 1.0 would require
     └─ legacy <0a0, for which no candidates were found.
rattler missing: |-
  Cannot solve the request because of: No candidates were found for no-such-thing *.
rattler channel 404: |-
  could not find subdir 'noarch' in channel 'http://127.0.0.1:8000/offline/lab/'
  Caused by: HTTP status client error (404 File not found) for url (http://127.0.0.1:8000/offline/lab/noarch/repodata.json)
rattler channel offline: |-
  no usable repodata cache for http://127.0.0.1:8000/conda/conda-forge/linux-64/
rattler channel untrusted: |-
  error sending request for url (https://127.0.0.1:8000/conda/conda-forge/noarch/repodata_shards.msgpack.zst)
  Caused by: client error (Connect)
  Caused by: invalid peer certificate: UnknownIssuer
rattler channel refused: |-
  error sending request for url (http://127.0.0.1:8000/offline/lab/linux-64/repodata_shards.msgpack.zst)
  Caused by: client error (Connect)
  Caused by: tcp connect error
  Caused by: Connection refused (os error 111)
rattler channel 401: |-
  HTTP status client error (401 Unauthorized) for url (http://127.0.0.1:8000/conda/conda-forge/noarch/repodata_shards.msgpack.zst)
rattler channel 503: |-
  HTTP status server error (503 Service Unavailable) for url (http://127.0.0.1:8000/conda/conda-forge/linux-64/repodata_shards.msgpack.zst)
rattler package 404: |-
  failed to fetch ca-certificates-1.0-0.tar.bz2
  Caused by: failed to interact with the package cache layer.
  Caused by: HTTP status client error (404 Not Found) for url (http://127.0.0.1:8000/conda/conda-forge/linux-64/ca-certificates-1.0-0.tar.bz2)
rattler package 403: |-
  failed to fetch aws-checksums-1.0-0.tar.bz2
  Caused by: failed to interact with the package cache layer.
  Caused by: HTTP status client error (403 Forbidden) for url (http://127.0.0.1:8000/conda/conda-forge/linux-64/aws-checksums-1.0-0.tar.bz2)
rattler package cut: |-
  failed to fetch ca-certificates-1.0-0.tar.bz2
  Caused by: failed to interact with the package cache layer.
  Caused by: an io error occurred: error decoding response body
  Caused by: error decoding response body
  Caused by: error reading a body from connection
  Caused by: end of file before message length reached
rattler package hash: |-
  failed to fetch pytest-timeout-1.0-0.tar.bz2
  Caused by: failed to interact with the package cache layer.
  Caused by: hash mismatch when extracting http://127.0.0.1:8000/conda/conda-forge/linux-64/pytest-timeout-1.0-0.tar.bz2 to /home/user/tmpa280di_6/c/.pytest-timeout-1.0-0cdqPG6: expected d957e5f8015a1d2b97656ff9767c16e486fea08e9ddacfbe18a889699d62e956, got cfc5a271fcd91551ccb1e2d2a57dd4fb4749bb66b0e3d84916d974c82b9f726d, total size 347 bytes
