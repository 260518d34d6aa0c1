# Packages with GPU code, by their name on PyPI: one row each. docs/catalog.md describes the keys.
# The facts are from the packages' metadata, their setup scripts and release workflows, and Astral's build lists.
# `builds` are tried in order, so newer releases come first. `make gpu-check` reads `module`, `exercise` and
# `kernel` without a YAML library: write those in full in each row that has them.

_astral: &astral
  - {torch: 2.12.1, cuda: 12.6 13.0 13.2, <<: &astral-page {
      page: "https://wheels.astral.sh/simple/{tag}/{name}/",
      local: 'cu\.?{major}\.{minor}\.?torch\.?{series}(\.\d+)?(cxx11abi{abi})?'}}
  - {torch: 2.9-2.11, cuda: 12.6 12.8 12.9 13.0, <<: *astral-page}
  - {torch: 2.8, cuda: 12.6 12.8 12.9, <<: *astral-page}
  - {torch: 2.7.1, cuda: 12.6 12.8, <<: *astral-page}
  - {torch: 2.6, cuda: 12.4 12.6, <<: *astral-page}
  - {torch: 2.4.1 2.5.1, cuda: 12.1 12.4, <<: *astral-page}

flash-attn:
  uses: torch
  module: flash_attn
  capability: 8.0
  builds:
    - {versions: 2.8.3.post1, torch: 2.7-2.8, <<: &flash-28 {cuda: 12, pythons: 3.9-3.13, glibc: 2.32, <<: &flash {
        file: "https://github.com/Dao-AILab/flash-attention/releases/download/v{version}/flash_attn-{version}%2Bcu{variant}torch{series}cxx11abi{abi}-cp{python}-cp{python}-linux_x86_64.whl"}}}
    - {versions: 2.8-2.8.3, torch: 2.7-2.8, <<: *flash-28}
    - {versions: 2.7.4-2.7.4.post1, torch: 2.2-2.6, cuda: 12, pythons: 3.9-3.13, <<: *flash}
    # Beside torch 2.6, these fail with an undefined symbol.
    - {versions: 2.8-2.8.3, torch: 2.4-2.5, <<: *flash-28}
    - {versions: 2.7-2.7.3, torch: 2.1-2.5, cuda: 11-12, pythons: 3.8-3.12, <<: *flash}
    - {versions: 2.6-2.6.3, torch: 2.0-2.4, cuda: 12, variant: 123, pythons: 3.8-3.12, <<: *flash}
    - {versions: 2.6-2.6.3, torch: 2.0-2.4, cuda: 11, variant: 118, pythons: 3.8-3.12, <<: *flash}
    - {versions: 2.3.6-2.5.9.post1, torch: 2.1-2.3, cuda: 12, variant: 122, pythons: 3.7-3.12, <<: *flash}
    - {versions: 2.3.6-2.5.9.post1, torch: 1.12-2.3, cuda: 11, variant: 118, pythons: 3.7-3.12, <<: *flash}
    - *astral
    - {conda: flash-attn, torch: 2.10, cuda: 12.9 13.0}
  source:
    cuda: 11.6-
    takes: an hour or more
    gigabytes_per_job: 9
    tools: psutil packaging
    variables: {FLASH_ATTENTION_FORCE_BUILD: "TRUE", FLASH_ATTN_CUDA_ARCHS: "{arch_families}", NVCC_THREADS: "1"}
  task: its compiled module loads
  exercise: |
    import importlib, torch
    importlib.import_module("flash_attn_cuda" if package.__version__ < "2" else "flash_attn_2_cuda")
  kernel: |
    import torch
    q, k, v = (torch.randn(1, 128, 4, 64, device="cuda", dtype=torch.float16, requires_grad=True) for _ in "qkv")
    result = package.flash_attn_func(q, k, v)
    scores = torch.einsum("bqhd,bkhd->bhqk", q.float(), k.float()) / 8
    assert (result - torch.einsum("bhqk,bkhd->bqhd", scores.softmax(-1), v.float())).abs().max() < 2e-2
    result.sum().backward()

xformers:
  uses: torch
  module: xformers
  states_bounds: true
  # From 0.0.36 attention is in mslk, of which PyPI has only an empty placeholder.
  builds:
    - {versions: 0.0.35, torch: 2.10-, cuda: 12, capability: 7.5}
    - {versions: 0.0.31-0.0.34, torch: 2.7.1-2.10, cuda: 12, capability: 7.5}
    - {versions: 0.0.22.post7-0.0.30, torch: 2.1-2.7.0, cuda: 12}
    - {versions: 0.0.16-0.0.22, torch: 1.13.1-2.0, cuda: 11}
    - {versions: 0.0.22.post4-0.0.35, torch: 2.1-2.10, index: pytorch}
    - {conda: xformers, conda_build: cuda*, torch: 2.10, cuda: 12.9 13.0}
  task: its attention operators are loaded
  exercise: |
    import torch
    from xformers import _cpp_lib
    from xformers.ops import memory_efficient_attention
    if torch.version.cuda and getattr(_cpp_lib, "_cpp_library_load_exception", None):
        raise ImportError(_cpp_lib._cpp_library_load_exception)
  kernel: |
    import torch
    from xformers.ops import memory_efficient_attention
    q, k, v = (torch.randn(1, 128, 4, 64, device="cuda", dtype=torch.float16, requires_grad=True) for _ in "qkv")
    result = memory_efficient_attention(q, k, v)
    scores = torch.einsum("bqhd,bkhd->bhqk", q.float(), k.float()) / 8
    assert (result - torch.einsum("bhqk,bkhd->bqhd", scores.softmax(-1), v.float())).abs().max() < 2e-2
    result.sum().backward()

vllm:
  uses: torch
  module: vllm
  states_bounds: true
  capability: 7.0
  builds:
    - {versions: 0.35-, torch: 2.14.0, cuda: 13, capability: 7.5, pythons: 3.11-3.14, glibc: 2.28,
       companions: {torchvision: 0.29.2, torchaudio: 2.11.1}}
    - {versions: 0.33-0.34, torch: 2.14.0, cuda: 13, capability: 7.5, pythons: 3.11-3.14, glibc: 2.28}
    - {versions: 0.27-0.32, torch: 2.13.0, cuda: 13, capability: 7.5, glibc: 2.28}
    - {versions: 0.21-0.26, torch: 2.11.0, cuda: 13, capability: 7.5, glibc: 2.28}
    - {versions: 0.20, torch: 2.11.0, cuda: 13, glibc: 2.35}
    - {versions: 0.17-0.19, torch: 2.10.0, cuda: 12, glibc: 2.31, pythons: 3.10-3.13,
       ptx: {cuda: 12.9, gpus: 9.0-, part: FlashAttention 2 backend and some quantization kernels}}
    - {versions: 0.14-0.16, torch: 2.9.1, cuda: 12, glibc: 2.31, pythons: 3.10-3.13}
    - {versions: 0.12-0.13, torch: 2.9.0, cuda: 12, glibc: 2.31, pythons: 3.10-3.13}
    - {versions: 0.11.1-0.11.2, torch: 2.9.0, cuda: 12, pythons: 3.10-3.13}
    - {versions: 0.10.2-0.11.0, torch: 2.8.0, cuda: 12}
    - {versions: 0.10.0-0.10.1.1, torch: 2.7.1, cuda: 12}
    - {versions: 0.9, torch: 2.7.0, cuda: 12}
    - {versions: 0.8, torch: 2.6.0, cuda: 12}
    - {versions: 0.6.4-0.7, torch: 2.5.1, cuda: 12}
    - {versions: 0.5.4-0.6.3.post1, torch: 2.4.0, cuda: 12}
    - {versions: 0.4.2-0.5.3.post1, torch: 2.3, cuda: 12}
    - {versions: 0.2.2-0.4.1, torch: 2.1-2.2, cuda: 12}
    - {conda: vllm, versions: 0.10.2, torch: 2.8, cuda: 12.9}
  seconds: 600
  task: its engine's code loads
  exercise: |
    from vllm import LLM, SamplingParams
    SamplingParams(max_tokens=4)
  kernel: |
    import torch
    from vllm import _custom_ops
    x = torch.randn(4, 256, device="cuda", dtype=torch.float16)
    result = torch.empty_like(x)
    _custom_ops.rms_norm(result, x, torch.ones_like(x[0]), 1e-6)
    assert (result - x.float() * x.float().pow(2).mean(-1, keepdim=True).rsqrt()).abs().max() < 2e-2

deepspeed:
  uses: torch
  module: deepspeed
  capability: 6.0
  # Installing it compiles nothing.
  isolated_build: true
  compiles_at_run_time: true
  seconds: 1200
  task: its CPU Adam is compiled, and takes a step
  exercise: |
    import shutil, torch
    from deepspeed.ops.adam import DeepSpeedCPUAdam
    if not shutil.which("ninja") or not shutil.which("g++"):
        skip("it imports; its operators need a compiler, which --with-nvcc adds")
    weight = torch.nn.Parameter(torch.ones(8))
    weight.grad = torch.ones(8)
    try:
        DeepSpeedCPUAdam([weight], lr=0.5).step()
    except IndexError:
        # Older releases take the last of the GPUs' architectures, even for an operator of the CPU.
        if torch.cuda.is_available():
            raise
        skip("it imports; this release compiles its operators only where it sees a GPU")
    assert (weight - 0.5).abs().max() < 1e-3
  kernel: |
    import torch
    from deepspeed.ops.adam import FusedAdam
    weight = torch.nn.Parameter(torch.ones(8, device="cuda"))
    weight.grad = torch.ones(8, device="cuda")
    FusedAdam([weight], lr=0.5).step()
    assert (weight - 0.5).abs().max() < 1e-3

bitsandbytes:
  uses: torch
  module: bitsandbytes
  capability: 6.0
  has_variants: true
  builds:
    - {versions: 0.50-, cuda: 11.8- cpu}
    - {versions: 0.48-0.49, cuda: 11.8-13.0 cpu}
    - {versions: 0.46-0.47, cuda: 11.8-12.9 cpu}
    - {versions: 0.43-0.45, cuda: 11.7-12.8 cpu}
    - {versions: -0.42, cuda: 11.0-12.3 cpu}
  task: it has a library for this torch's CUDA
  exercise: |
    import glob, os, torch
    pattern = f"libbitsandbytes_cuda{(torch.version.cuda or '').partition('.')[0]}*.so"
    assert not torch.version.cuda or glob.glob(os.path.join(package.__path__[0], pattern)), f"it has no {pattern}"
  kernel: |
    import torch
    from bitsandbytes.functional import dequantize_4bit, quantize_4bit
    x = torch.randn(64, 64, device="cuda", dtype=torch.float16)
    assert (dequantize_4bit(*quantize_4bit(x, quant_type="nf4"), quant_type="nf4") - x).abs().mean() < 0.15

torchao:
  uses: torch
  module: torchao
  has_variants: true
  gpu_is_optional: true
  # Beside another torch it skips its compiled parts, and the rest still works. So the last row takes any.
  builds:
    - {versions: 0.17-, torch: 2.11-, cuda: any cpu}
    - {versions: 0.16, torch: 2.10, cuda: any cpu}
    - {versions: 0.15, torch: 2.9.1, cuda: any cpu}
    - {versions: 0.14.1, torch: 2.9.0, cuda: any cpu}
    - {versions: 0.13-0.14.0, torch: 2.8, cuda: any cpu}
    - {versions: 0.10-0.12, torch: 2.6-, cuda: any cpu}
    - {versions: -0.9, cuda: any cpu}
  task: its quantization code loads
  exercise: |
    import torchao.quantization
  kernel: |
    import torch
    from torchao import quantization
    layer = torch.nn.Sequential(torch.nn.Linear(64, 64)).to("cuda", torch.bfloat16)
    x = torch.randn(8, 64, device="cuda", dtype=torch.bfloat16)
    before = layer(x)
    quantization.quantize_(layer, quantization.Int8WeightOnlyConfig())
    assert (layer(x) - before).abs().max() < 0.1

torchcodec:
  uses: torch
  module: torchcodec
  has_variants: true
  gpu_is_optional: true
  builds:
    - {versions: 0.14-, torch: 2.11-, cuda: 13, needs: ffmpeg<9}
    - {versions: 0.12-0.13, torch: 2.11-, cuda: any cpu, needs: ffmpeg<9}
    - {versions: 0.11, torch: 2.11, cuda: any cpu, needs: ffmpeg<9}
    - {versions: 0.10, torch: 2.10, cuda: any cpu, needs: ffmpeg<9}
    - {versions: 0.8-0.9, torch: 2.9, cuda: any cpu, needs: ffmpeg<8}
    - {versions: 0.6-0.7, torch: 2.8, cuda: any cpu, needs: ffmpeg<8}
    - {versions: 0.3-0.5, torch: 2.7, cuda: any cpu, needs: ffmpeg<8}
    - {versions: 0.2, torch: 2.6, cuda: any cpu, needs: ffmpeg<8}
    - {versions: 0.1, torch: 2.5, cuda: any cpu, needs: ffmpeg<8}
    - {versions: 0.0.3, torch: 2.4, cuda: any cpu, needs: ffmpeg<8}
    - {conda: torchcodec, torch: 2.8-2.10, cuda: any cpu}
  task: a clip is decoded
  exercise: |
    from torchcodec import decoders
    with open("clip.y4m", "wb") as clip:
        clip.write(b"YUV4MPEG2 W64 H64 F10:1 Ip C420jpeg\n" + (b"FRAME\n" + b"\x80" * 6144) * 10)
    decoder = getattr(decoders, "VideoDecoder", None) or decoders.SimpleVideoDecoder
    frame = decoder("clip.y4m")[0]
    assert tuple(frame.shape) == (3, 64, 64) and 120 < frame.float().mean() < 140

flashinfer:
  uses: torch
  module: flashinfer
  same_files: flashinfer
  variants: flashinfer-python
  builds: [{cuda: any cpu, distribution: flashinfer-python}]
  capability: 7.5
  compiles_at_run_time: true
  seconds: 1200
  kernel: |
    import torch
    q, k, v = (torch.randn(*size, 8, 128, device="cuda", dtype=torch.float16) for size in ((), (256,), (256,)))
    weights = (torch.einsum("hd,khd->hk", q.float(), k.float()) / 128**0.5).softmax(-1)
    expected = torch.einsum("hk,khd->hd", weights, v.float())
    assert (package.single_decode_with_kv_cache(q, k, v) - expected).abs().max() < 2e-2

mamba-ssm:
  uses: torch
  module: mamba_ssm
  capability: 7.0
  builds:
    - {versions: 2.3-2.3.1, torch: 2.6-2.10, cuda: 11-13, pythons: 3.10-3.13, glibc: 2.32, <<: &mamba {
        file: "https://github.com/state-spaces/mamba/releases/download/v{version}/mamba_ssm-{version}%2Bcu{variant}torch{series}cxx11abi{abi}-cp{python}-cp{python}-linux_x86_64.whl"}}
    - {versions: 2.3.2-2.3.2.post1, torch: 2.9-2.10, cuda: 12-13, pythons: 3.10-3.13, glibc: 2.32, <<: *mamba}
    - {versions: 2.2.5, torch: 2.4-2.7, cuda: 11-12, pythons: 3.9-3.13, glibc: 2.32, <<: *mamba}
    - {versions: 2.2.3-2.2.4, torch: 2.1-2.5, cuda: 11-12, pythons: 3.9-3.12, <<: *mamba}
    - *astral
    - {conda: mamba-ssm, torch: 2.7-2.8, cuda: 12.6-12.9}
  source:
    # The earlier archives on PyPI have no CUDA sources.
    versions: 2.2.5-
    cuda: 11.6-
    takes: half an hour or more
    gigabytes_per_job: 8
    gigabytes_per_thread: 4
    variables: {MAMBA_FORCE_BUILD: "TRUE", MAMBA_KEEP_CUDA_BUILD: "TRUE"}
  task: its compiled module loads
  exercise: |
    import torch, selective_scan_cuda
  kernel: |
    import torch
    result = package.Mamba(d_model=64, use_fast_path=False).cuda()(torch.randn(1, 32, 64, device="cuda"))
    assert result.isfinite().all()
    result.sum().backward()

causal-conv1d:
  uses: torch
  module: causal_conv1d
  capability: 7.0
  builds:
    - {versions: 1.6-1.6.1, torch: 2.6-2.10, cuda: 11-13, pythons: 3.10-3.13, glibc: 2.32,
       file: "https://github.com/Dao-AILab/causal-conv1d/releases/download/v{version}/causal_conv1d-{version}%2Bcu{variant}torch{series}cxx11abi{abi}-cp{python}-cp{python}-linux_x86_64.whl"}
    - *astral
    - {conda: causal-conv1d, torch: 2.7 2.10, cuda: 12.6-13.0}
  source:
    # The earlier archives on PyPI have no CUDA sources.
    versions: 1.5.1-
    cuda: 11.6-
    gigabytes_per_job: 8
    gigabytes_per_thread: 4
    variables: {CAUSAL_CONV1D_FORCE_BUILD: "TRUE"}
  task: its compiled module loads
  exercise: |
    import torch, causal_conv1d_cuda
  kernel: |
    import torch
    x, weight = torch.randn(1, 16, 64, device="cuda"), torch.randn(16, 4, device="cuda")
    expected = torch.nn.functional.conv1d(x, weight[:, None], padding=3, groups=16)[..., :64]
    assert (package.causal_conv1d_fn(x, weight) - expected).abs().max() < 2e-2

transformer-engine:
  uses: torch
  module: transformer_engine
  capability: 8.0
  builds:
    - {versions: 2.9-, cuda: 12.1-13, extras: pytorch}
    - {versions: 1.9-2.8, cuda: 12.1-12, extras: pytorch}
  task: its torch layers load
  exercise: |
    import transformer_engine.pytorch
  kernel: |
    import torch
    from transformer_engine.pytorch import Linear
    result = Linear(64, 64)(torch.randn(32, 64, device="cuda"))
    assert result.isfinite().all()
    result.sum().backward()

transformer-engine-torch:
  uses: torch
  module: transformer_engine
  source:
    cuda: 12.1-
    takes: ten minutes or more
    # Its source names the core package of one CUDA, and its build that of the installed torch.
    requires_follow_cuda: true
    variables: {NVTE_PYTORCH_FORCE_BUILD: "TRUE", NVTE_FRAMEWORK: pytorch, NVTE_CUDA_ARCHS: "{arch_numbers}"}
    has_kernels: false

mmcv:
  uses: torch
  module: mmcv
  same_files: mmcv
  builds:
    - {versions: 2-, torch: 2.1-2.4, cuda: 11.8 12.1, <<: &mmcv-page {
        page: "https://download.openmmlab.com/mmcv/dist/{tag}/torch{series}.0/index.html"}}
    - {versions: 2-, torch: 1.13-2.0, cuda: 11.6-11.8, <<: *mmcv-page}
    - {versions: 2-, torch: 1.9-1.12, cuda: 10.2-11.6, <<: *mmcv-page}
    - *astral
  source: &mmcv-source
    cuda: any cpu
    takes: half an hour or more
    variables: {MMCV_WITH_OPS: "1"}
    versions: 2-
    # Earlier releases ask for C++14, which torch's headers refuse.
    oldest: {2.1: 2.1.0}
  # Before 2.0, this name is the edition without operators.
  has_plain_releases: true
  task: its operators run
  exercise: |
    import mmcv, torch
    if mmcv.__version__ < "2":
        skip("it imports; this edition has no operators")
    from mmcv.ops import nms
    boxes = torch.tensor([[0.0, 0, 10, 10], [1, 1, 10, 10]], device=device)
    assert len(nms(boxes, torch.tensor([0.9, 0.8], device=device), 0.5)[1]) == 1

mmcv-full:
  uses: torch
  module: mmcv
  same_files: mmcv
  builds:
    - {versions: -1, torch: 1.9-2.1, cuda: 10.2-12.1, <<: *mmcv-page}
  # Before 1.4.6 it includes THC.h, which torch removed.
  source: {<<: *mmcv-source, versions: -1, oldest: {1.11: 1.4.6, 2.1: 1.7.2}}
  task: its operators run
  exercise: |
    import torch
    from mmcv.ops import nms
    boxes = torch.tensor([[0.0, 0, 10, 10], [1, 1, 10, 10]], device=device)
    assert len(nms(boxes, torch.tensor([0.9, 0.8], device=device), 0.5)[1]) == 1

# It checks this when it is imported, and not in its requirements.
mmdet:
  limits: mmcv<2.2

detectron2:
  uses: torch
  module: detectron2
  builds:
    - {versions: 0.6, torch: 1.9-1.10, cuda: 10.2-11.3,
       page: "https://dl.fbaipublicfiles.com/detectron2/wheels/{tag}/torch{series}/index.html"}
    - *astral
    - {conda: detectron2, conda_build: cuda*, torch: 2.3-2.5 2.12}
    - {conda: detectron2, torch: 1.13-2.10, cuda: cpu}
  source: {git: "https://github.com/facebookresearch/detectron2", cuda: any cpu}
  task: its operators run
  exercise: |
    import torch
    from detectron2.layers import nms_rotated
    boxes = torch.tensor([[5.0, 5, 10, 10, 0], [5, 5, 10, 10, 1]], device=device)
    assert len(nms_rotated(boxes, torch.tensor([0.9, 0.8], device=device), 0.5)) == 1

pytorch3d:
  uses: torch
  module: pytorch3d
  builds:
    - *astral
    - {torch: 1.10-2.2, cuda: 11.3-12.1, pythons: 3.8-3.10,
       page: "https://dl.fbaipublicfiles.com/pytorch3d/packaging/wheels/py{python}_{tag}_pyt{torch_digits}/download.html"}
    - {conda: pytorch3d, torch: 2.0, cuda: cpu}
  source: {git: "https://github.com/facebookresearch/pytorch3d", tag: v0.7.9, cuda: any cpu, takes: half an hour or more}
  task: nearest neighbours are found
  exercise: |
    import torch
    from pytorch3d.ops import knn_points
    points = torch.rand(1, 100, 3, device=device)
    assert knn_points(points, points, K=1).dists.max() < 1e-6

gsplat:
  uses: torch
  module: gsplat
  capability: 7.0
  compiles_at_run_time: true
  seconds: 1800
  kernel: |
    import torch
    ones = torch.ones(10, 4, device="cuda")
    means = torch.tensor([0.0, 0, 2], device="cuda").repeat(10, 1)
    lens = torch.tensor([[[32.0, 0, 16], [0, 32, 16], [0, 0, 1]]], device="cuda")
    camera = torch.eye(4, device="cuda")[None]
    alpha = package.rasterization(means, ones, ones[:, :3] / 4, ones[:, 0] / 2, ones[:, :3], camera, lens, 32, 32)[1]
    assert alpha.max() > 0

spconv:
  uses: torch
  module: spconv
  same_files: spconv
  variants: spconv-cu*
  # The plain name is the CPU's edition. Any of these serves the whole of its major CUDA version.
  builds:
    - {cuda: 12.6-12, distribution: spconv-cu126}
    - {cuda: 12.4-12, distribution: spconv-cu124}
    - {cuda: 12, distribution: spconv-cu121}
    - {cuda: 11.8, distribution: spconv-cu118}
    - {cuda: 11, distribution: spconv-cu114}
    - {cuda: 10.2, distribution: spconv-cu102}
    - {cuda: cpu}
  task: its torch layers load
  exercise: |
    import spconv.pytorch
  kernel: |
    import torch
    from spconv.pytorch import SparseConvTensor, SubMConv3d
    places = torch.tensor([[0, 1, 1, 1], [0, 1, 1, 2]], dtype=torch.int32, device="cuda")
    sparse = SparseConvTensor(torch.ones(2, 16, device="cuda"), places, [8, 8, 8], 1)
    assert SubMConv3d(16, 16, 3).cuda()(sparse).features.shape == (2, 16)

dgl:
  uses: torch
  module: dgl
  has_variants: true
  builds:
    - {torch: 2.1-2.4, cuda: 11.8 12.1 12.4, page: "https://data.dgl.ai/wheels/torch-{series}/{tag}/repo.html"}
    - {versions: -1, torch: 1.12-2.1, cuda: 11.6-12.1, page: "https://data.dgl.ai/wheels/{tag}/repo.html"}
    - {conda: dgl, conda_build: cuda*, versions: 2.3.0, torch: 2.3}
    # PyPI's are for the CPU. 2.1 has a library for each torch patch, and imports a part that torchdata 0.10 removed.
    - {versions: 2.1, torch: 2.0-2.2.1, cuda: cpu, limits: torchdata<0.8}
    - {versions: -1, cuda: cpu}
  task: a GraphConv runs forward and backward
  exercise: |
    import dgl, torch
    from dgl.nn import GraphConv
    ring = dgl.graph(([0, 1, 2], [1, 2, 0])).to(device)
    GraphConv(2, 2).to(device)(ring, torch.ones(3, 2, device=device)).sum().backward()

cupy:
  module: cupy
  same_files: cupy
  variants: cupy-cuda*
  libraries: cuda-runtime cuda-nvrtc cublas cufft curand cusolver cusparse
  finds_cuda_by_name: true
  builds:
    - {cuda: 13, distribution: cupy-cuda13x}
    - {cuda: 12, distribution: cupy-cuda12x}
    - {cuda: 11.2-11, distribution: cupy-cuda11x}
  task: its CUDA libraries load, and NVRTC compiles a kernel
  exercise: |
    from cupy.cuda import cublas, cufft, curand, cusolver, cusparse, nvrtc
    program = nvrtc.createProgram('extern "C" __global__ void one(int *x) { *x = 1; }', "one.cu", (), ())
    nvrtc.compileProgram(program, ())
  kernel: |
    import cupy
    assert int((cupy.arange(4) ** 2).sum()) == 14
    assert float((cupy.ones((8, 8), "float32") @ cupy.ones((8, 8), "float32"))[0, 0]) == 8

faiss-gpu: &faiss
  module: faiss
  same_files: faiss
  capability: 7.0
  builds:
    - {versions: 1.14.3-, cuda: 12.6-12, pythons: 3.10-, glibc: 2.27}
    # It has CUDA linked in.
    - {versions: -1.7.2, pythons: -3.10, limits: numpy<2}
  task: nearest neighbours are found
  exercise: |
    import faiss, numpy
    points = numpy.random.rand(100, 16).astype("float32")
    index = faiss.IndexFlatL2(16)
    if device == "cuda" and hasattr(faiss, "StandardGpuResources"):
        resources = faiss.StandardGpuResources()
        resources.setTempMemory(2**26)
        index = faiss.index_cpu_to_gpu(resources, 0, index)
    index.add(points)
    assert index.search(points, 1)[1].ravel().tolist() == list(range(100))

faiss-gpu-cu12:
  <<: *faiss
  builds:
    - {cuda: 12.1-12, archs: sm_70 sm_80, instead: faiss-gpu}

faiss-gpu-cu11: {<<: *faiss, builds: []}

faiss-cpu:
  module: faiss
  same_files: faiss

onnxruntime-gpu:
  module: onnxruntime
  same_files: onnxruntime
  libraries: cuda-runtime cuda-nvrtc cublas cufft curand cudnn
  finds_cuda_by_name: true
  # From 1.19 it needs cuDNN 9, which torch has from 2.4.
  builds:
    - {versions: 1.27-, cuda: 13, pythons: 3.11-}
    - {versions: 1.19-1.26, cuda: 12, beside_torch: 2.4-}
    - {versions: -1.18, cuda: 11, beside_torch: -2.3, limits: numpy<2 nvidia-cudnn-cu11<9}
  task: a model runs
  exercise: |
    import numpy, onnxruntime
    from onnxruntime.datasets import get_example
    provider = "CUDAExecutionProvider" if device == "cuda" else "CPUExecutionProvider"
    session = onnxruntime.InferenceSession(get_example("sigmoid.onnx"), providers=[provider])
    assert session.get_providers()[0] == provider, "it fell back to the CPU"
    result = session.run(None, {session.get_inputs()[0].name: numpy.zeros((3, 4, 5), "float32")})[0]
    assert abs(result - 0.5).max() < 1e-3

onnxruntime:
  module: onnxruntime
  same_files: onnxruntime

apex:
  uses: torch
  module: apex
  namesake: {what: a toolkit for the Pyramid web framework, line: "apex @ git+https://github.com/NVIDIA/apex"}
  source: {variables: {APEX_CPP_EXT: "1", APEX_CUDA_EXT: "1"}, takes: ten minutes or more}
  kernel: |
    import amp_C, torch
    from apex.normalization import FusedLayerNorm
    x = torch.randn(4, 64, device="cuda")
    assert (FusedLayerNorm(64).cuda()(x) - torch.nn.functional.layer_norm(x, (64,))).abs().max() < 1e-3

kaolin:
  uses: torch
  module: kaolin
  namesake: {what: an empty placeholder, line: "kaolin @ git+https://github.com/NVIDIAGameWorks/kaolin@v0.18.0"}
  source: {}
  kernel: |
    import torch
    from kaolin.metrics.pointcloud import chamfer_distance
    points = torch.rand(1, 50, 3, device="cuda")
    assert float(chamfer_distance(points, points)) < 1e-6

# It comes from git, by the user's own line, and ignores TORCH_CUDA_ARCH_LIST.
tinycudann:
  uses: torch
  source: {git: "https://github.com/NVlabs/tiny-cuda-nn", subdirectory: bindings/torch,
           variables: {TCNN_CUDA_ARCHITECTURES: "{arch_commas}"}}

# They call nvcc while they run.
nvdiffrast: {compiles_at_run_time: true}
pycuda: {compiles_at_run_time: true}
pykeops: {compiles_at_run_time: true}

# They hold one library for each FFmpeg or GPU, and load only one.
sgl-kernel: {module: sgl_kernel, has_variants: true}

# Most people run them on the CPU.
xgboost: {gpu_is_optional: true}
catboost: {gpu_is_optional: true}
lightgbm: {gpu_is_optional: true}
ctranslate2: {gpu_is_optional: true}
open3d: {gpu_is_optional: true}
