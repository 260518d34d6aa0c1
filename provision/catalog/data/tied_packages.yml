# Packages that are compiled against a framework, by their name on PyPI. docs/catalog.md describes the keys.

torchvision:
  framework: torch
  default: true
  routes: {pypi: 1.9-, pytorch: 1.9-, conda-forge: 1.9-}
  never_built: true
  conda: torchvision
  conda_device: build-string
  mismatch_code: torchvision-mismatch
  cpu_only_code: torchvision-mismatch
  core_files: _C(_stable)?

torchaudio:
  framework: torch
  default: true
  routes: {pypi: 1.9-, pytorch: 1.9-, conda-forge: 1.9-}
  never_built: true
  conda: torchaudio
  core_files: _torchaudio|libtorchaudio
  compares_minor_cuda: true

# PyG's extensions. pyg.yml says which of them each release of PyG uses.
pyg-lib:
  framework: torch
  routes: {pyg: 1.12-2.13}  # conda-forge has only 0.4, for few torch releases
  other_cuda_code: pyg-cuda-mismatch
  cpu_only_code: pyg-cpu-build
  stray_libraries: libpyg
  driver_floors: {0.7: 550}  # its kernels are compressed in a way that older drivers cannot read

torch-scatter:
  framework: torch
  routes: {pyg: 1.9-2.12, conda-forge: 1.9-, source: 1.9-}
  conda: pytorch_scatter
  conda_device: dependencies
  other_cuda_code: pyg-cuda-mismatch
  cpu_only_code: pyg-cpu-build

torch-sparse:
  framework: torch
  routes: {pyg: 1.9-2.12, conda-forge: 1.9-, source: 1.9-}
  conda: pytorch_sparse
  conda_device: dependencies
  other_cuda_code: pyg-cuda-mismatch
  cpu_only_code: pyg-cpu-build

torch-cluster:
  framework: torch
  routes: {pyg: 1.9-2.8, conda-forge: 1.9-, source: 1.9-}
  conda: pytorch_cluster
  conda_device: dependencies
  other_cuda_code: pyg-cuda-mismatch
  cpu_only_code: pyg-cpu-build

torch-spline-conv:
  framework: torch
  routes: {pyg: 1.9-2.8, conda-forge: 1.9-, source: 1.9-}
  conda: pytorch_spline_conv
  conda_device: dependencies
  other_cuda_code: pyg-cuda-mismatch
  cpu_only_code: pyg-cpu-build
