# What popular packages removed or added, under the first release that has the change. `explain` and `repair` look
# for it in errors, and `--from` and the check in a repository's code.
# tools/verify_api_changes.py compares the dotted names with the real wheels.
#
#   removed, added  entries: a dotted name, Class.attribute, function(keyword=), or a phrase of the error
#                   (any entry with a space). * stands for any part of a name
#   adapted         for a release under `removed`: releases of other packages that work with it
#   edits           for an entry: what to write in its place
#   restored        for an entry under `removed`: the release that has it again
#   calls           for a phrase under `removed`: the calls that raise it. Those of `functions` that lack an argument
#                   (`lacks`, at `position` from 1), or that give more than `positional` arguments by position
#   modules         what it is imported as, where that is not its name
#   classes         a pattern for the names of its classes and functions, as errors show them without a module
#   active          it changes its interface often, and follows its dependencies closely
#   stack           it comes with torch, so the other side of a clash is the one to change

python:
  stack: true
  removed:
    '3.8': [time.clock, platform.linux_distribution]
    '3.9': [fractions.gcd, base64.decodestring, base64.encodestring]
    '3.10': [collections.Mapping, collections.MutableMapping, collections.Iterable, collections.Sequence,
             collections.Callable, collections.MutableSet, collections.MutableSequence, collections.Hashable,
             collections.Sized, collections.Container, collections.Iterator, collections.Set]
    '3.11': [inspect.getargspec, inspect.formatargspec, inspect.ArgSpec, asyncio.coroutine,
             'is not allowed: use default_factory']
    '3.12': [distutils, imp, asyncore, pkgutil.ImpImporter, configparser.SafeConfigParser, FileFinder.find_module,
             ssl.wrap_socket]
    '3.13': [cgi, imghdr, audioop, pyaudioop, aifc, sunau, pipes, lib2to3, telnetlib, crypt]
  added:
    '3.8': [typing.Literal, typing.Protocol, typing.TypedDict, typing.Final, typing.get_args, typing.get_origin,
            functools.cached_property, importlib.metadata, math.prod]
    '3.9': [typing.Annotated, functools.cache, zoneinfo, graphlib, str.removeprefix, str.removesuffix,
            argparse.BooleanOptionalAction, importlib.resources.files, math.lcm,
            "'type' object is not subscriptable", "'ABCMeta' object is not subscriptable",
            "for |: 'dict' and 'dict'"]
    '3.10': [typing.TypeAlias, typing.ParamSpec, typing.TypeGuard, typing.Concatenate, types.UnionType,
             types.NoneType, itertools.pairwise, dataclass(slots=), dataclass(kw_only=),
             "for |: 'type' and", "for |: 'types.GenericAlias' and", "for |: '_GenericAlias' and",
             "for |: 'torch._C._TensorMeta' and", zip() takes no keyword arguments]
    '3.11': [typing.Self, typing.Unpack, typing.NotRequired, typing.Required, typing.Never, typing.LiteralString,
             tomllib, enum.StrEnum, datetime.UTC, asyncio.timeout, asyncio.TaskGroup]
    '3.12': [typing.override, itertools.batched]

numpy:
  removed:
    '1.23': [numpy.asscalar, numpy.alen]
    '1.24': [numpy.float, numpy.int, numpy.bool, numpy.object, numpy.complex, numpy.str, numpy.long,
             numpy.unicode, numpy.typeDict, numpy.warnings]
    '1.25': [numpy.testing.Tester]
    '2.0': [numpy.float_, numpy.complex_, numpy.unicode_, numpy.string_, numpy.Inf, numpy.NaN, numpy.NINF, numpy.PINF,
            numpy.infty, numpy.product, numpy.cumproduct, numpy.alltrue, numpy.sometrue, numpy.round_, numpy.mat,
            numpy.int0, numpy.bool8, numpy.msort, numpy.find_common_type, numpy.lib.function_base,
            numpy.lib.arraysetops, numpy.lib.pad, numpy.ComplexWarning, numpy.VisibleDeprecationWarning,
            numpy.core.numeric.ComplexWarning, numpy.AxisError, was removed in the NumPy 2.0 release,
            was removed from the ndarray class in NumPy 2.0, Unable to avoid copy while creating an array as requested,
            numpy.asfarray, numpy.lib.index_tricks]
    '2.4': [numpy.trapz, numpy.in1d]
    '2.5': [numpy.row_stack, numpy.distutils]
  added:
    '1.25': [numpy.exceptions, numpy.dtypes]
    '1.26.1': [numpy._core, numpy._core.*]
    '2.0': [numpy.dtypes.StringDType, numpy.trapezoid, numpy.lib.array_utils, numpy.strings]
  edits: {numpy.float: float, numpy.int: int, numpy.bool: bool, numpy.object: object, numpy.complex: complex,
          numpy.str: str, numpy.float_: numpy.float64, numpy.Inf: numpy.inf, numpy.NaN: numpy.nan,
          numpy.product: numpy.prod, numpy.trapz: numpy.trapezoid, numpy.long: int}
  restored: {numpy.bool: '2.0', numpy.long: '2.0'}

scipy:
  removed:
    '1.3': [scipy.misc.imread, scipy.misc.imresize, scipy.misc.imsave, scipy.misc.toimage, scipy.misc.comb,
            scipy.misc.logsumexp, scipy.ndimage.imread]
    '1.12': [scipy.interp]
    '1.13': [scipy.linalg.triu, scipy.linalg.tril, scipy.linalg.tri, scipy.signal.gaussian, scipy.signal.hann,
             scipy.signal.kaiser, scipy.signal.hamming]
    '1.14': [scipy.integrate.simps, scipy.integrate.trapz, scipy.integrate.cumtrapz, csr_matrix.A, csc_matrix.A,
             coo_matrix.A]
    '1.15': [scipy.signal.cwt, scipy.signal.ricker, scipy.misc.derivative]
    '1.16': [scipy._lib._util._lazywhere]
    '1.17': [scipy.special.sph_harm]
  adapted: {'1.13': [gensim>=4.3.3]}

pillow:
  modules: PIL
  classes: FreeTypeFont|ImageDraw
  removed:
    '7.0': [PIL.PILLOW_VERSION]
    '10.0': [PIL.Image.ANTIALIAS, PIL.Image.LINEAR, PIL.Image.CUBIC, FreeTypeFont.getsize, FreeTypeFont.getoffset,
             ImageFont.getsize, ImageDraw.textsize, ImageDraw.multiline_textsize]
    '11.0': [PIL._util.is_directory]
  added:
    '9.1': [PIL.Image.Resampling, PIL.Image.Transpose]
  edits: {PIL.Image.ANTIALIAS: Image.LANCZOS, PIL.Image.LINEAR: Image.BILINEAR, FreeTypeFont.getsize: getbbox}

protobuf:
  modules: google.protobuf
  removed:
    '4.21': [Descriptors cannot be created directly, Descriptors cannot not be created directly]
    '5.26': [MessageToJson(including_default_value_fields=), MessageToDict(including_default_value_fields=)]
    '6.30': [MessageFactory.GetPrototype, google.protobuf.service]
  added:
    '3.20': [google.protobuf.internal.builder]
    '5.27': [google.protobuf.runtime_version]

setuptools:
  modules: pkg_resources setuptools
  removed:
    '59.6': [distutils.version]
    '70': [pkg_resources.packaging]
    '71': [pkg_resources.extern, setuptools.extern, pkg_resources._vendor.packaging]
    '82': [pkg_resources]

pydantic:
  removed:
    '2.0': [pydantic.BaseSettings, pydantic.fields.ModelField, pydantic.fields.Undefined, pydantic.main.ModelMetaclass,
            FieldInfo.required, FieldInfo.type_, has been moved to the `pydantic-settings` package,
            you MUST specify `skip_on_failure=True`, has been removed in V2, is not supported in Pydantic v2,
            is removed. use `pattern` instead, A non-annotated attribute was detected]
    '2.11': ["argument of type 'bool' is not iterable"]
  added:
    '2.0': [pydantic.field_validator, pydantic.model_validator, pydantic.RootModel, pydantic.TypeAdapter,
            pydantic.computed_field, pydantic.field_serializer, pydantic.AliasChoices, pydantic.GetCoreSchemaHandler,
            pydantic._internal, '*.model_dump', '*.model_validate', '*.model_json_schema']
  adapted: {'2.0': [deepspeed>=0.11.2]}

keras:
  active: true
  removed:
    '2.9': [keras.preprocessing.sequence.pad_sequences]
    '2.13': [keras.engine, keras.engine.*, keras.utils.generic_utils, keras.utils.np_utils, keras.layers.core,
             keras.layers.convolutional, keras.utils.vis_utils, keras.wrappers, keras.backend.get_session,
             keras.saving.legacy]
    '3.0': [keras.src.engine, keras.__internal__, keras.preprocessing.text,
            keras.preprocessing.image.ImageDataGenerator, keras.layers.experimental,
            tensorflow.keras.layers.experimental, is not supported in Keras 3,
            but this is not yet supported in Transformers,
            A KerasTensor cannot be used as input to a TensorFlow function, Keras 3 only supports V3]

tensorflow:
  stack: true
  removed:
    '2.0': [tensorflow.contrib, tensorflow.contrib.*, tensorflow.Session, tensorflow.placeholder,
            tensorflow.ConfigProto, tensorflow.get_default_graph, tensorflow.variable_scope, tensorflow.app,
            tensorflow.gfile, tensorflow.logging, tensorflow.set_random_seed, tensorflow.reset_default_graph]
    '2.16': [tensorflow.estimator]

jax:
  active: true
  removed:
    '0.4.24': [jax.random.KeyArray, jax.linear_util]
    '0.4.25': [jax.config.config]
    '0.6': [jax.tree_map]

huggingface-hub:
  active: true
  classes: HfApi|hf_hub_download|snapshot_download|create_repo|InferenceClient
  removed:
    '0.23': [huggingface_hub.list_files_info]
    '0.24': [huggingface_hub.ModelFilter, huggingface_hub.DatasetFilter]
    '0.25': [huggingface_hub.utils._errors]
    '0.26': [huggingface_hub.cached_download, huggingface_hub.file_download.url_to_filename]
    '1.0': [huggingface_hub.HfFolder, huggingface_hub.Repository, huggingface_hub.InferenceApi,
            huggingface_hub.configure_http_backend, hf_hub_download(use_auth_token=),
            snapshot_download(use_auth_token=), huggingface_hub.constants.hf_cache_home,
            huggingface_hub.constants.HF_HUB_ENABLE_HF_TRANSFER, huggingface_hub.utils.HfFolder,
            huggingface_hub.commands]
  added:
    '0.20': [huggingface_hub.get_token]
    '0.21': [huggingface_hub.split_torch_state_dict_into_shards]
    '0.22': [huggingface_hub.errors]
    '0.25': [huggingface_hub.errors.LocalEntryNotFoundError, huggingface_hub.errors.EntryNotFoundError]
    '0.27': [huggingface_hub.DDUFEntry]
    '1.2.1': [huggingface_hub.is_offline_mode]
  adapted: {'0.26': [diffusers>=0.29, sentence-transformers>=2.3]}

transformers:
  active: true
  classes: "(?:Seq2Seq)?Train(?:er|ingArguments)|(?:Dynamic|Static|Hybrid|EncoderDecoder)Cache\
    |GenerationConfig|BitsAndBytesConfig|Auto(?:Model|Processor|Tokenizer)(?:For\\w+)?\
    |\\w+(?:ForCausalLM|ForConditionalGeneration|TokenizerFast|ImageProcessor)\
    |(?:Llama|Mistral|Qwen|Gemma|Phi|CLIP|Siglip|T5|Bert|Whisper|ChatGLM|Mllama|GPT2|Roberta|Bart|Wav2Vec2)\\w*"
  removed:
    '4.0': [transformers.modeling_bert, transformers.tokenization_bert, transformers.modeling_gpt2,
            transformers.modeling_roberta, transformers.configuration_bert]
    '4.12': [add_code_sample_docstrings(tokenizer_class=)]
    '4.31': ['Unexpected key(s) in state_dict: "embeddings.position_ids"']
    '4.34': [ChatGLMTokenizer.sp_tokenizer, BaichuanTokenizer.sp_model]
    '4.35': [transformers.models.bloom.modeling_bloom._expand_mask]
    '4.38': [transformers.models.llama.modeling_llama._expand_mask,
             transformers.models.llama.modeling_llama._make_causal_mask]
    '4.39': [transformers.top_k_top_p_filtering]
    '4.40': [transformers.generation_utils]
    '4.42': [transformers.Conversation]
    '4.45': [_pad(padding_side=)]
    '4.46': [compute_loss(num_items_in_batch=), transformers.deepspeed]
    '4.47': [transformers.modeling_utils.shard_checkpoint]
    '4.48': [LlamaAttention.rotary_emb, LlamaAttention.num_heads, '*.LlamaFlashAttention2', '*.LlamaSdpaAttention']
    '4.49': [DynamicCache.get_max_length, '*._extract_past_from_model_output', transformers.LogitsWarper]
    '4.50': [transformers.AdamW, transformers.optimization.AdamW]
    '4.51': [TrainingArguments(evaluation_strategy=), Seq2SeqTrainingArguments(evaluation_strategy=),
             transformers.is_torch_tpu_available]
    '4.52': [transformers.image_utils.VideoInput, transformers.modeling_utils.GenerationMixin]
    '4.53': [transformers.modeling_utils.SequenceSummary]
    '4.54': [DynamicCache.seen_tokens, DynamicCache.get_usable_length,
             "'aimv2' is already used by a Transformers config", transformers.utils.LossKwargs]
    '4.56': [transformers.modeling_utils.apply_chunking_to_forward, transformers.modeling_utils.Conv1D,
             transformers.modeling_utils.find_pruneable_heads_and_indices,
             transformers.modeling_utils.prune_linear_layer]
    '4.57': [transformers.BeamSearchScorer, transformers.utils.send_example_telemetry]
    '5.0': [transformers.HybridCache, transformers.AutoModelForVision2Seq, transformers.utils.FLAX_WEIGHTS_NAME,
            transformers.AutoModelWithLMHead, transformers.TRANSFORMERS_CACHE, Trainer(tokenizer=),
            Seq2SeqTrainer(tokenizer=), '*.all_special_tokens_extended',
            transformers.pytorch_utils.find_pruneable_heads_and_indices, transformers.utils.is_torch_fx_available,
            transformers.utils.import_utils.is_torch_fx_available, transformers.utils.is_offline_mode,
            transformers.utils.download_url, transformers.utils.model_parallel_utils,
            transformers.modeling_utils.no_init_weights, transformers.TextDataset, transformers.onnx,
            transformers.is_tf_available, transformers.TFPreTrainedModel, transformers.generation.beam_search,
            DynamicCache.from_legacy_cache, DynamicCache.to_legacy_cache, TrainingArguments(overwrite_output_dir=),
            TrainingArguments(no_cuda=)]
    '5.1': [transformers.pytorch_utils.isin_mps_friendly]
    '5.2': [TrainingArguments(group_by_length=)]
    '5.15': [TrainingArguments(warmup_ratio=), TrainingArguments(logging_dir=)]
  added:
    '4.28': [transformers.LlamaTokenizer, transformers.LlamaForCausalLM]
    '4.35': [transformers.utils.is_flash_attn_2_available, transformers.modeling_attn_mask_utils]
    '4.36': [transformers.cache_utils, transformers.Cache]
    '4.37': [transformers.SiglipVisionModel, transformers.Qwen2ForCausalLM]
    '4.41': [TrainingArguments(eval_strategy=)]
    '4.43': [transformers.EncoderDecoderCache, transformers.cache_utils.EncoderDecoderCache,
             '`rope_scaling` must be a dictionary with', transformers.modeling_rope_utils,
             transformers.modeling_flash_attention_utils]
    '4.45': [transformers.Qwen2VLForConditionalGeneration, transformers.MllamaForConditionalGeneration,
             did not match any variant of untagged enum ModelWrapper]
    '4.46': [Trainer(processing_class=), transformers.AutoModelForImageTextToText]
    '4.48': [transformers.modeling_utils.ALL_ATTENTION_FUNCTIONS]
    '4.49': [transformers.Qwen2_5_VLForConditionalGeneration]
    '4.50': [transformers.Gemma3ForConditionalGeneration]
    '4.51': [transformers.Qwen3ForCausalLM]
    '4.52': [transformers.modeling_layers, transformers.utils.auto_docstring, transformers.video_utils]
    '4.53': [transformers.masking_utils]
    '4.54': [transformers.utils.TransformersKwargs]
    '4.57': [transformers.Qwen3VLForConditionalGeneration]
  adapted: {'4.54': [vllm>=0.10]}
  edits: {transformers.AdamW: torch.optim.AdamW, TrainingArguments(evaluation_strategy=): eval_strategy,
          Trainer(tokenizer=): processing_class, transformers.deepspeed: transformers.integrations.deepspeed,
          add_code_sample_docstrings(tokenizer_class=): processor_class}

accelerate:
  active: true
  classes: Accelerator(?:State)?|PartialState
  removed:
    '0.20': [Accelerator(logging_dir=)]
    '1.0': [Accelerator.use_fp16, Accelerator(dispatch_batches=), Accelerator(even_batches=)]
  added:
    '0.26': [Accelerator(use_seedable_sampler=)]
    '0.28': [accelerate.DataLoaderConfiguration]
    '0.32': [accelerate.utils.memory.clear_device_cache]
    '1.3': [Accelerator.unwrap_model(keep_torch_compile=)]

diffusers:
  active: true
  classes: \w+Pipeline|UNet\w+Model|AutoencoderKL\w*|\w+Transformer[23]DModel|ControlNetModel
  removed:
    '0.20': [diffusers.models.cross_attention]
    '0.21': [diffusers.utils.randn_tensor]
    '0.22': [diffusers.pipeline_utils]
    '0.25': [diffusers.utils.DIFFUSERS_CACHE, diffusers.models.vae, diffusers.models.autoencoder_kl]
    '0.26': [diffusers.models.embeddings.PositionNet]
    '0.28': [diffusers.loaders.FromOriginalVAEMixin]
    '0.29': [diffusers.models.unet_2d_condition, diffusers.models.unet_2d_blocks, diffusers.models.transformer_2d,
             diffusers.models.dual_transformer_2d]
    '0.37': [diffusers.models.controlnet]
  added:
    '0.26': [diffusers.models.unets]
    '0.29': [diffusers.StableDiffusion3Pipeline]
    '0.30': [diffusers.FluxPipeline]
    '0.33': [diffusers.WanPipeline]
    '0.35': [diffusers.FluxKontextPipeline, diffusers.QwenImagePipeline]

peft:
  active: true
  classes: (?:Lora|Peft)(?:Config|Model)\w*
  removed:
    '0.10': [peft.prepare_model_for_int8_training]
  added:
    '0.4': [peft.prepare_model_for_kbit_training]
    '0.9': [LoraConfig(use_dora=)]
    '0.10': [LoraConfig(layer_replication=)]
    '0.14': [LoraConfig(eva_config=)]
    '0.15': [LoraConfig(corda_config=)]

trl:
  active: true
  classes: (?:SFT|DPO|PPO|GRPO|ORPO|KTO|Reward)(?:Trainer|Config)
  removed:
    '0.13': [SFTTrainer(dataset_text_field=), SFTTrainer(max_seq_length=), SFTTrainer(packing=), DPOTrainer(beta=)]
    '0.16': [SFTTrainer(tokenizer=), DPOTrainer(tokenizer=)]
    '0.20': [trl.DataCollatorForCompletionOnlyLM, SFTConfig(max_seq_length=), trl.trainer.utils.ConstantLengthDataset]
    '0.26': [trl.setup_chat_format]
    '0.29': [trl.AutoModelForCausalLMWithValueHead, trl.PPOTrainer, trl.PPOConfig, trl.ORPOTrainer, trl.ORPOConfig]
  added:
    '0.9': [trl.SFTConfig, trl.DPOConfig]
    '0.12': [SFTTrainer(processing_class=)]
    '0.14': [trl.GRPOTrainer, trl.GRPOConfig]

datasets:
  active: true
  removed:
    '3.0': [datasets.load_metric, datasets.list_datasets, datasets.set_caching_enabled, datasets.tasks]
    '4.0': [Dataset scripts are no longer supported]
  added:
    '2.14.6': ["'**' can only be an entire path component",
               Loading a dataset cached in a LocalFileSystem is not supported]
    '4.0': [Feature type 'List' not found]

pyarrow:
  removed:
    '21': [pyarrow.PyExtensionType]

torch:
  stack: true
  removed:
    '1.7': [torch._overrides]
    '1.8': [torch.rfft, torch.irfft, torch.optim.lr_scheduler.SAVE_STATE_WARNING]
    '1.9': [torch._six.container_abcs, torch._six.int_classes, torch.nn.modules.linear._LinearWithBias,
            torch.autograd.gradcheck.zero_gradients]
    '1.12': [torch.nn.functional._pad]
    '2.0': [torch._six, is now removed. Please use the `torch.linalg.eigh` function,
            is now removed. The default behavior has changed from using the upper triangular,
            is now removed. `torch.linalg.eig` returns complex tensors,
            is now removed. `torch.solve` is deprecated, is now removed. `torch.lstsq` is deprecated,
            stft requires the return_complex parameter be given for real inputs]
    '2.3': [torch._utils._accumulate]
    '2.4': [torch.distributed.elastic.agent.server.api.log,
            torch.distributed.elastic.agent.server.api._get_socket_with_port]
    '2.6': ['we changed the default value of the `weights_only` argument']
    '2.7': [ReduceLROnPlateau(verbose=)]
  added:
    '1.9': [torch.inference_mode]
    '2.0': [torch.compile, torch.nn.functional.scaled_dot_product_attention, torch._dynamo,
            torch.optim.lr_scheduler.LRScheduler, torch.func]
    '2.1': [torch.float8_e4m3fn, torch.float8_e5m2, torch.compiler, torch._custom_ops, load_state_dict(assign=)]
    '2.2': [torch.utils._pytree.register_pytree_node, torch.distributed.device_mesh]
    '2.3': [torch.xpu, torch.uint16, torch.uint32, torch.uint64, torch.get_default_device, torch.nn.attention,
            torch.amp.GradScaler, torch.compiler.is_compiling]
    '2.4': [torch.library.custom_op, torch.library.register_fake, torch.nn.RMSNorm, torch.amp.custom_fwd,
            torch.serialization.add_safe_globals]
    '2.5': [torch.nn.attention.flex_attention, torch.distributed.tensor.DTensor,
            scaled_dot_product_attention(enable_gqa=)]
    '2.6': [torch.int1, torch.accelerator]
  adapted: {'2.4': [deepspeed>=0.14.4], '2.0': [deepspeed>=0.8.2, timm>=0.4.5]}
  edits:
    'we changed the default value of the `weights_only` argument':
      torch.load(..., weights_only=False), for a file that you trust
    torch._six.container_abcs: collections.abc
    torch._six: math.inf for its inf, str for string_classes, and collections.abc for container_abcs
    torch.nn.functional._pad: torch.nn.functional.pad
    torch.rfft: torch.fft.rfft
    torch.irfft: torch.fft.irfft
    is now removed. The default behavior has changed from using the upper triangular: torch.linalg.eigh
    is now removed. `torch.linalg.eig` returns complex tensors: torch.linalg.eig
    is now removed. `torch.solve` is deprecated: torch.linalg.solve, with the arguments swapped
    is now removed. `torch.lstsq` is deprecated: torch.linalg.lstsq, with the arguments swapped
    stft requires the return_complex parameter be given for real inputs: torch.stft(..., return_complex=False)
  calls:
    is now removed. The default behavior has changed from using the upper triangular: [{functions: torch.symeig}]
    is now removed. `torch.linalg.eig` returns complex tensors: [{functions: torch.eig}]
    is now removed. `torch.solve` is deprecated: [{functions: torch.solve}]
    is now removed. `torch.lstsq` is deprecated: [{functions: torch.lstsq}]
    stft requires the return_complex parameter be given for real inputs:
      - {functions: torch.stft, lacks: return_complex, position: 10}

torchvision:
  stack: true
  removed:
    '0.7': [torchvision.ops.misc._output_size]
    '0.9': [torchvision.ops._new_empty_tensor]
    '0.11': [torchvision.models.utils, torchvision.transforms.functional._get_image_size,
             torchvision.transforms.functional._get_image_num_channels]
    '0.13': [torchvision.transforms.Scale, torchvision.transforms.RandomSizedCrop]
    '0.15': [torchvision.models.resnet.model_urls, torchvision.models.vgg.model_urls, torchvision.models.*.model_urls]
    '0.17': [torchvision.transforms.functional_tensor, torchvision.transforms.functional_pil]
  added:
    '0.9': [torchvision.transforms.InterpolationMode]
    '0.15': [torchvision.transforms.v2]
  edits: {torchvision.transforms.functional_tensor: torchvision.transforms.functional,
          torchvision.models.utils: torch.hub}

torchaudio:
  stack: true
  modules: [torchaudio, torio]
  removed:
    '2.9': [torchaudio.list_audio_backends, torchaudio.set_audio_backend, torchaudio.AudioMetaData, torchaudio.info,
            torchaudio.backend, torchaudio.backend.*, torchaudio.io, torchaudio.sox_effects, torio]

torchtext:
  removed:
    '0.9': [torchtext.data.Field, torchtext.data.BucketIterator, torchtext.data.TabularDataset, torchtext.data.Example]
    '0.12': [torchtext.legacy, torchtext.legacy.*]

triton:
  stack: true
  removed:
    '3.2': [triton.ops, triton.ops.*]
  adapted: {'3.2': [bitsandbytes>=0.45.1]}

pytorch-lightning:
  active: true
  classes: Trainer|Lightning\w+
  removed:
    '1.5': [pytorch_lightning.metrics]
    # utilities.distributed lost its public names in 2.0, and its file in 2.0.2.
    '2.0': [pytorch_lightning.core.lightning, Trainer(gpus=), Trainer.add_argparse_args, Trainer.from_argparse_args,
            Trainer(resume_from_checkpoint=), pytorch_lightning.utilities.seed.seed_everything,
            "No module named 'pytorch_lightning.utilities.distributed'",
            pytorch_lightning.utilities.distributed.rank_zero_only]

mmcv:
  active: true
  removed:
    '2.0': [mmcv.runner, mmcv.parallel, mmcv.Config, mmcv.utils.Registry, mmcv.utils.Config, mmcv.utils.print_log,
            mmcv.utils.build_from_cfg, mmcv.cnn.constant_init, mmcv.jit, mmcv.load, mmcv.dump, mmcv.mkdir_or_exist]
  added:
    '2.0': [mmcv.transforms]

mmdet:
  active: true
  removed:
    '3.0': [mmdet.core, mmdet.core.*, mmdet.datasets.build_dataset, mmdet.models.build_detector,
            mmdet.apis.show_result_pyplot, mmdet.apis.train_detector]

timm:
  active: true
  removed:
    '0.9': [timm.models.layers.helpers]
  added:
    '0.9': [timm.layers]

matplotlib:
  removed:
    '3.10': [FigureCanvasAgg.tostring_rgb]
scikit-learn:
  modules: sklearn
  removed:
    '0.20': [sklearn.cross_validation, sklearn.grid_search]
    '0.23': [sklearn.externals.joblib, sklearn.externals.six, sklearn.utils.linear_assignment_]
pandas:
  removed:
    '2.0': [DataFrame.append, DataFrame.iteritems, Series.iteritems, pandas.Int64Index]
httpx:
  removed:
    '0.28': [Client(proxies=), AsyncClient(proxies=)]
  adapted: {'0.28': [openai>=1.55.3]}
markupsafe:
  removed:
    '2.1': [markupsafe.soft_unicode]
jinja2:
  removed:
    '3.1': [jinja2.escape, jinja2.Markup, jinja2.contextfilter]
werkzeug:
  removed:
    '3.0': [werkzeug.urls.url_quote]
urllib3:
  removed:
    '2.0': [urllib3.util.ssl_.DEFAULT_CIPHERS, Retry(method_whitelist=), only supports OpenSSL 1.1.1+]
yapf:
  removed:
    '0.40.2': [FormatCode(verify=)]
moviepy:
  removed:
    '2.0': [moviepy.editor]
gradio:
  active: true
  removed:
    '4.0': [gradio.inputs, gradio.outputs, gradio.Box, Blocks.queue(concurrency_count=),
            concurrency_count has been deprecated]
typing-extensions:
  added:
    '4.5': [typing_extensions.deprecated]
    '4.6': [typing_extensions.TypeAliasType]
    '4.8': [typing_extensions.Doc]
    '4.10': [typing_extensions.TypeIs]
    '4.14': [typing_extensions.Sentinel]
pyyaml:
  modules: yaml
  removed:
    '6.0': ["load() missing 1 required positional argument: 'Loader'"]
  calls:
    "load() missing 1 required positional argument: 'Loader'": [{functions: yaml.load, lacks: Loader, position: 2}]
  edits:
    "load() missing 1 required positional argument: 'Loader'": yaml.safe_load
librosa:
  removed:
    '0.8': [librosa.output]
    '0.10': [mel() takes 0 positional arguments, melspectrogram() takes 0 positional arguments,
             resample() takes 1 positional argument, pad_center() takes 1 positional argument]
  calls:
    mel() takes 0 positional arguments: [{functions: librosa.filters.mel, positional: 0}]
    melspectrogram() takes 0 positional arguments: [{functions: librosa.feature.melspectrogram, positional: 0}]
    resample() takes 1 positional argument: [{functions: librosa.resample librosa.core.resample, positional: 1}]
    pad_center() takes 1 positional argument: [{functions: librosa.util.pad_center, positional: 1}]
numba:
  removed:
    '0.50': [numba.decorators]
  adapted: {'0.50': [librosa>=0.8]}
networkx:
  removed:
    '2.4': [networkx.connected_component_subgraphs]
    '3.0': [networkx.from_numpy_matrix, networkx.to_numpy_matrix, networkx.from_scipy_sparse_matrix,
            networkx.to_scipy_sparse_matrix, networkx.read_gpickle, networkx.write_gpickle, networkx.adj_matrix]
scikit-image:
  modules: skimage
  removed:
    '0.18': [skimage.measure.compare_ssim, skimage.measure.compare_psnr]
    '0.19': [skimage.measure.marching_cubes_lewiner, skimage.draw.circle]

vllm: {active: true, classes: 'SamplingParams|(?:Async)?EngineArgs|LLM'}
sglang: {active: true}
unsloth: {active: true}
unsloth-zoo: {active: true}
sentence-transformers: {active: true, classes: SentenceTransformer\w*}
tokenizers: {active: true}
deepspeed: {active: true}
bitsandbytes: {active: true}
xformers: {active: true}
flash-attn: {active: true}
torchao: {active: true}
lightning: {active: true, classes: Trainer}
torchmetrics: {active: true}
torch-geometric: {active: true}
ultralytics: {active: true}
mmengine: {active: true}
optimum: {active: true}
flax: {active: true}
langchain: {active: true}
openai: {active: true}
mmsegmentation: {modules: mmseg, active: true}
