# Releases that install together without complaint, and then fail. docs/catalog.md describes the fields.
# tools/try_bad_pairs.py tries each row at its edges.

- pair: {transformers: 5.1-, torch: -2.3}
  reason: This transformers needs torch 2.4, and turns its support for an older one off.
- pair: {diffusers: 0.14-0.28, huggingface-hub: 0.26-}
  reason: This diffusers imports cached_download, which huggingface-hub 0.26 removed.
  fails: from diffusers import DiffusionPipeline
- pair: {sentence-transformers: 2.2.1-2.2.2, huggingface-hub: 0.26-}
  reason: This sentence-transformers imports cached_download, which huggingface-hub 0.26 removed.
  fails: import sentence_transformers
- pair: {peft: 0.15-0.17, transformers: 5-}
  reason: This peft imports HybridCache, which transformers 5 removed.
  fails: import peft
- pair: {peft: 0.14-0.17, transformers: -4.42}
  reason: This peft imports EncoderDecoderCache, which came with transformers 4.43.
  fails: import peft
- pair: {peft: 0.15-, accelerate: -0.31}
  reason: This peft imports clear_device_cache, which came with accelerate 0.32.
  fails: import peft
- pair: {bitsandbytes: 0.43-0.45.0, triton: 3.2-}
  reason: This bitsandbytes imports triton.ops, which triton 3.2 removed.
  fails: import bitsandbytes
- pair: {basicsr: 1.4.1-1.4.2, torchvision: 0.17-}
  reason: This basicsr imports torchvision.transforms.functional_tensor, which torchvision 0.17 removed.
  fails: import basicsr
- pair: {vllm: 0.9, transformers: 4.54-}
  reason: This vllm registers the model name aimv2, which transformers has itself from 4.54.
  fails: from vllm import LLM
- pair: {datasets: 2.0-2.14.6, pyarrow: 21-}
  reason: This datasets uses PyExtensionType, which pyarrow 21 removed.
  fails: import datasets
- pair: {gensim: 4.3.0-4.3.2, scipy: 1.13-}
  reason: This gensim imports scipy.linalg.triu, which SciPy 1.13 removed.
  fails: import gensim
- pair: {librosa: 0.8, numpy: 1.24-}
  reason: This librosa uses numpy.complex, which NumPy 1.24 removed.
  fails: import librosa
- pair: {librosa: 0.7, numba: 0.50-}
  reason: This librosa imports numba.decorators, which Numba 0.50 removed.
  fails: import librosa
- pair: {imgaug: 0.4.0, numpy: 2-}
  reason: This imgaug uses numpy.sctypes, which NumPy 2 removed.
  fails: import imgaug
- pair: {tensorboard: 2.3-2.8, protobuf: 4-}
  reason: This tensorboard has generated code that protobuf 4 refuses.
  fails: import tensorboard.compat.proto.event_pb2
- pair: {gradio: 4.0-4.44, huggingface-hub: 1-}
  reason: This gradio imports HfFolder, which huggingface-hub 1.0 removed.
  fails: import gradio
- pair: {openai: 1.0-1.55.2, httpx: 0.28-}
  reason: This openai passes `proxies` to httpx, which 0.28 no longer takes.
  fails: import openai; openai.OpenAI(api_key="none")
- pair: {flask: 2.0-2.2.2, werkzeug: 3-}
  reason: This Flask imports url_quote, which Werkzeug 3 removed.
  fails: import flask
