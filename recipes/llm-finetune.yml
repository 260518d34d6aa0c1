# Fine-tuning language models: transformers with LoRA, 4-bit weights and DeepSpeed.
version: 1
# On a login node, add --gpu and --driver to say what the compute nodes have.
cuda: auto
# DeepSpeed compiles its operators when they are first used.
with: [nvcc]
without: [torchaudio]
# For an A100 or newer, add --pip flash-attn.
pip: [transformers, datasets, accelerate, peft, trl, bitsandbytes, deepspeed]
