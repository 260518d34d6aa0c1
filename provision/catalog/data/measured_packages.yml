# Written by `make catalog` from the real wheels. Do not edit.
bitsandbytes 0.45.5: {cuda: "11 12", torch: "<3,>=2.0", archs: "sm_50 sm_52 sm_60 sm_61 sm_70 sm_75 sm_80 sm_86 sm_89 sm_90 sm_100 sm_120"}
bitsandbytes 0.47.0: {cuda: "11 12", torch: "<3,>=2.2", archs: "sm_50 sm_60 sm_70 sm_75 sm_80 sm_86 sm_89 sm_90 sm_100 sm_120"}
bitsandbytes 0.49.2: {cuda: "11 12 13", torch: "<3,>=2.3", archs: "sm_60 sm_70 sm_75 sm_80 sm_86 sm_89 sm_90 sm_100 sm_120"}
bitsandbytes 0.51.0: {cuda: "11 12 13", torch: "<3,>=2.6", archs: "sm_60 sm_70 sm_75 sm_80 sm_86 sm_89 sm_90 sm_100 sm_120"}
cupy-cuda11x 13.6.0: {cuda: "11", torch: "", archs: "sm_35 sm_37 sm_50 sm_52 sm_60 sm_61 sm_70 sm_75 sm_80 sm_86 sm_89 sm_90 compute_90"}
cupy-cuda12x 14.3.0: {cuda: "", torch: "", archs: "sm_50 sm_52 sm_60 sm_61 sm_70 sm_75 sm_80 sm_86 sm_89 sm_90 sm_100f sm_120f compute_100"}
cupy-cuda13x 14.2.0: {cuda: "13", torch: "", archs: "sm_75 sm_80 sm_86 sm_89 sm_90 sm_100f sm_120f compute_120"}
dgl 1.1.3: {cuda: "", torch: "", archs: ""}
dgl 2.1.0: {cuda: "", torch: "", archs: ""}
faiss-gpu 1.15.1: {cuda: "12", torch: "", archs: "sm_70 sm_75 sm_80 sm_86 sm_89 sm_90 compute_90"}
faiss-gpu 1.7.2: {cuda: "", torch: "", archs: "sm_30 sm_35 sm_50 sm_60 sm_61 sm_70 sm_75 compute_70 compute_75"}
faiss-gpu-cu12 1.14.1.post1: {cuda: "12", torch: "", archs: "sm_70 sm_80"}
onnxruntime-gpu 1.18.1: {cuda: "11", torch: "", archs: "sm_52 sm_60 sm_61 sm_70 sm_75 sm_80 compute_52 compute_60 compute_61 compute_70 compute_75 compute_80"}
onnxruntime-gpu 1.26.0: {cuda: "12", torch: "", archs: "sm_60 sm_70 sm_75 sm_80 sm_86 sm_90a compute_90"}
onnxruntime-gpu 1.32.0: {cuda: "13", torch: "", archs: "sm_75 sm_80 sm_86 sm_89 sm_90a sm_120a"}
spconv 2.3.8: {cuda: "", torch: "", archs: ""}
spconv-cu102 2.3.6: {cuda: "", torch: "", archs: "sm_30 sm_35 sm_37 sm_50 sm_52 sm_60 sm_61 sm_70 sm_75 compute_30 compute_75"}
spconv-cu114 2.3.8: {cuda: "", torch: "", archs: "sm_35 sm_37 sm_50 sm_52 sm_60 sm_61 sm_70 sm_75 sm_80 sm_86 compute_52 compute_86"}
spconv-cu118 2.3.8: {cuda: "", torch: "", archs: "sm_50 sm_52 sm_60 sm_61 sm_70 sm_75 sm_80 sm_86 sm_89 sm_90 compute_52 compute_90"}
spconv-cu121 2.3.8: {cuda: "", torch: "", archs: "sm_50 sm_52 sm_60 sm_61 sm_70 sm_75 sm_80 sm_86 sm_89 sm_90 compute_52 compute_90"}
spconv-cu124 2.3.8: {cuda: "", torch: "", archs: "sm_50 sm_52 sm_60 sm_61 sm_70 sm_75 sm_80 sm_86 sm_89 sm_90 compute_52 compute_90"}
spconv-cu126 2.3.8: {cuda: "", torch: "", archs: "sm_50 sm_52 sm_60 sm_61 sm_70 sm_75 sm_80 sm_86 sm_89 sm_90 compute_52 compute_90"}
torchao 0.12.0: {cuda: "12", torch: "", archs: "sm_80 sm_86 sm_90a sm_100a"}
torchao 0.14.0: {cuda: "12", torch: "", archs: "sm_80 sm_86 sm_90a sm_100 sm_100a compute_120"}
torchao 0.14.1: {cuda: "12", torch: "", archs: "sm_80 sm_86 sm_90a sm_100 sm_100a compute_120"}
torchao 0.15.0: {cuda: "12", torch: "", archs: "sm_80 sm_86 sm_90a sm_100 sm_100a compute_120"}
torchao 0.16.0: {cuda: "12", torch: "", archs: "sm_90a sm_100 compute_120"}
torchao 0.18.0: {cuda: "13", torch: "", archs: "sm_90a sm_100 compute_120"}
torchao 0.9.0: {cuda: "12", torch: "", archs: "sm_80 sm_86 sm_90"}
torchcodec 0.0.3: {cuda: "", torch: "", archs: ""}
torchcodec 0.1.1: {cuda: "", torch: "", archs: ""}
torchcodec 0.10.0: {cuda: "", torch: "", archs: ""}
torchcodec 0.11.1: {cuda: "", torch: "", archs: ""}
torchcodec 0.13.0: {cuda: "", torch: "", archs: ""}
torchcodec 0.2.1: {cuda: "", torch: "", archs: ""}
torchcodec 0.5: {cuda: "", torch: "", archs: ""}
torchcodec 0.7.0: {cuda: "", torch: "", archs: ""}
torchcodec 0.9.1: {cuda: "", torch: "", archs: ""}
torchcodec 1.0.0: {cuda: "13", torch: "", archs: "sm_75 sm_80 sm_86 sm_89 sm_90 sm_100 sm_103 sm_110 sm_120 sm_121 compute_120 compute_121"}
vllm 0.10.1.1: {cuda: "12", torch: "==2.7.1", archs: "sm_70 sm_75 sm_80 sm_87 sm_89 sm_90 sm_90a sm_100 sm_100a sm_120 sm_120a compute_80 compute_90"}
vllm 0.11.0: {cuda: "12", torch: "==2.8.0", archs: "sm_70 sm_75 sm_80 sm_87 sm_89 sm_90 sm_90a sm_100 sm_100a sm_120 sm_120a compute_80 compute_90"}
vllm 0.11.2: {cuda: "12", torch: "==2.9.0", archs: "sm_70 sm_75 sm_80 sm_89 sm_90 sm_90a sm_100 sm_100a sm_120 sm_120a compute_80 compute_90"}
vllm 0.13.0: {cuda: "12", torch: "==2.9.0", archs: "sm_70 sm_75 sm_80 sm_89 sm_90 sm_90a sm_100 sm_100a sm_120 sm_120a compute_80 compute_90"}
vllm 0.16.0: {cuda: "12", torch: "==2.9.1", archs: "sm_70 sm_75 sm_80 sm_89 sm_90 sm_90a sm_100 sm_100a sm_100f sm_120 sm_120a compute_80 compute_90"}
vllm 0.19.1: {cuda: "12", torch: "==2.10.0", archs: "sm_70 sm_75 sm_80 sm_89 sm_90 sm_90a sm_100 sm_100a sm_100f sm_120 sm_120a compute_80 compute_90"}
vllm 0.20.2: {cuda: "13", torch: "==2.11.0", archs: "sm_75 sm_80 sm_86 sm_89 sm_90 sm_90a sm_100 sm_100f sm_120 sm_120f compute_80 compute_90"}
vllm 0.26.0: {cuda: "13", torch: "==2.11.0", archs: "sm_75 sm_80 sm_86 sm_89 sm_90 sm_90a sm_100 sm_100f sm_120 sm_120f compute_80 compute_90"}
vllm 0.32.0: {cuda: "13", torch: "==2.13.0", archs: "sm_75 sm_80 sm_86 sm_89 sm_90 sm_90a sm_100 sm_100f sm_120 sm_120f compute_80 compute_90"}
vllm 0.34.0: {cuda: "13", torch: "==2.14.0", archs: "sm_75 sm_80 sm_86 sm_89 sm_90 sm_90a sm_100 sm_100f sm_120 sm_120f compute_80 compute_90"}
vllm 0.36.0: {cuda: "13", torch: "==2.14.0", archs: "sm_75 sm_80 sm_86 sm_89 sm_90 sm_90a sm_100 sm_100f sm_120 sm_120f compute_80 compute_90"}
vllm 0.4.1: {cuda: "12", torch: "==2.2.1", archs: "sm_70 sm_75 sm_80 sm_86 sm_89 sm_90 compute_90"}
vllm 0.5.3.post1: {cuda: "12", torch: "==2.3.1", archs: "sm_70 sm_75 sm_80 sm_86 sm_89 sm_90 compute_90"}
vllm 0.6.3.post1: {cuda: "12", torch: "==2.4.0", archs: "sm_70 sm_75 sm_80 sm_86 sm_89 sm_90 sm_90a"}
vllm 0.7.3: {cuda: "12", torch: "==2.5.1", archs: "sm_70 sm_75 sm_80 sm_86 sm_89 sm_90 sm_90a"}
vllm 0.8.5.post1: {cuda: "12", torch: "==2.6.0", archs: "sm_70 sm_75 sm_80 sm_86 sm_89 sm_90 sm_90a"}
vllm 0.9.2: {cuda: "12", torch: "==2.7.0", archs: "sm_52 sm_70 sm_75 sm_80 sm_87 sm_89 sm_90 sm_90a sm_100 sm_100a sm_120 compute_52 compute_80 compute_90"}
xformers 0.0.22: {cuda: "11", torch: "==2.0.1", archs: "sm_50 sm_60 sm_61 sm_70 sm_75 sm_80 sm_90 compute_50 compute_80"}
xformers 0.0.30: {cuda: "12", torch: "==2.7.0", archs: "sm_60 sm_70 sm_75 sm_80 sm_90a compute_60 compute_80"}
xformers 0.0.34: {cuda: "12", torch: "==2.10.0", archs: "sm_75 sm_80 sm_90a compute_80"}
xformers 0.0.35: {cuda: "12", torch: ">=2.10", archs: "sm_75 sm_80 sm_90a compute_80"}
