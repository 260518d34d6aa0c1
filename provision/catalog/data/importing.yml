# Facts about packages that only the importer uses. Lists hold patterns (* and [..]) for names in PyPI's spelling:
# lower case, with a dash for each dot and underscore.

# The first that matches gives the reason. `only`: one manager, or conda's part of a full export.
dropped:
  - why: it is only for macOS or Windows.
    names: >-
      appnope pyobjc* libcxx* tensorflow-metal tensorflow-deps python-app *-osx-64 *-osx-arm64 cctools* ld64*
      tapi sigtool pywin32* pypiwin32 pywinpty winpty pyreadline pyreadline3 win-inet-pton win32-setctime
      wincertstore windows-curses triton-windows tensorflow-intel vc vc14* vcomp14 vs20* ucrt m2-* m2w64-*
      msys2-* icc-rt libwinpthread *-win-64
  - why: provision does the installing, and the environment gets a current pip.
    names: pip
  - why: conda's internals and the by-products of an installation are not asked for by name.
    names: >-
      -* python-abi pkg-resources unknown conda conda-env conda-build conda-content-trust conda-package-*
      conda-libmamba-solver anaconda anaconda-* navigator-updater pycosat libmamba*
  - why: the solver picks a C and C++ runtime that fits; an old one causes GLIBCXX errors.
    only: conda
    names: libgcc libgcc-ng libstdcxx libstdcxx-ng libgomp libgfortran*
  - why: only Anaconda's NumPy is built in such parts.
    names: numpy-base mkl-fft mkl-random mkl-service mkl-umath
  - why: the recipe's `cuda` chooses the framework's variant now.
    names: >-
      pytorch-cuda pytorch-mutex cpuonly cuda[0-9]* magma-cuda* libtorch torchtriton tensorflow-base
      tensorflow-mkl tensorflow-eigen
  - why: an export lists the dependencies of other packages, and the solver brings what is still needed.
    only: export
    names: >-
      *-cos[67]-* *-linux-64 *-linux-aarch64 abseil-cpp alsa-lib aom arrow-cpp at-spi2-* atk-1-0 attr aws-c-*
      aws-checksums aws-crt-cpp aws-sdk-cpp azure-*-cpp backports blas blas-devel blosc boost boost-cpp brotli
      brotli-bin brotlipy brunsli bzip2 c-ares c-blosc2 ca-certificates cairo certifi cfitsio charls cpython
      cyrus-sasl dataclasses dav1d dbus double-conversion enum34 epoxy expat fftw font-* fontconfig fonts-*
      freeglut freetype fribidi gdk-pixbuf gettext gettext-tools gflags giflib glib glib-tools glog gmp gnutls
      graphite2 grpc-cpp gst-plugins-* gstreamer gtk[23] gts harfbuzz hdf4 hdf5 icu intel-openmp jack jasper
      jbig jpeg jxrlib keyutils krb5 lame lcms2 lerc lib* llvm-openmp lmdb lz4-c lzo magma mkl mkl-devel
      mkl-include mpc mpfr mpg123 mysql mysql-common mysql-libs ncurses nettle ninja-base nomkl nspr nss
      ocl-icd* openblas* openh264 openjpeg openldap openssl orc p11-kit pango pathlib pcre pcre2 pixman
      pthread-stubs pugixml pulseaudio* pybind11-abi pycairo pyqt-impl pyqt5-sip qhull qt qt-main qt-webengine
      qt6-main qtwebkit rav1e re2 readline rhash s2n sip sleef snappy sqlite svt-av1 tbb tbb-devel tk typing
      tzdata unicodedata2 utf8proc wayland wheel x264 x265 xcb-* xkeyboard-config xorg-* xxhash xz xz-* yaml
      yaml-cpp zeromq zfp zlib zlib-ng zstd
    exceptions: librosa libcst libpysal libsass libclang libarchive-c python-* pytorch-*

# Options of a requirements file that are dropped, by reason.
unused_pip_options:
  the lock records the hash of every file.: --hash
  source packages that need torch are built after it, and see it.: --no-build-isolation
  certificates are always checked; SSL_CERT_FILE names your site's own.: --trusted-host
  all packages are solved together, as wheels where there are any.: >-
    --pre --no-index --no-deps --no-binary --only-binary --prefer-binary -U --require-hashes --upgrade
    --no-cache-dir --use-feature --use-pep517 --user --config-settings --global-option --install-option
    --force-reinstall

# No one writes these by hand, so a file that pins two of them is an export.
export_signs: -libgcc-mutex -openmp-mutex ca-certificates ld-impl-* libffi ncurses readline tk xz vc libcxx

# A file that lists one of these is a JAX project.
jax_signs: flax optax dm-haiku equinox numpyro jax-cuda*

# Made on a Mac, a file has a CPU build whether or not its author wanted one.
mac_signs: appnope libcxx tensorflow-macos

cuda:
  # conda packages whose version is CUDA's, most reliable sign of the framework's variant first.
  runtime: pytorch-cuda cudatoolkit cuda-version
  toolkit: cuda cuda-toolkit cudatoolkit-dev cuda-runtime cuda-cudart
  part: cuda-nvcc cuda-compiler cuda-libraries cuda-libraries-dev nvcc-linux-64
  conda_libraries: >-
    cudatoolkit* cuda cuda-* cudnn libcudnn* nccl cupti libcublas* libcufft* libcufile* libcurand* libcusolver*
    libcusparse* libnpp* libnvjpeg* libnvjitlink* libnvfatbin* libnvvm* gds-tools nsight-compute nvcc-*
  pip_libraries: >-
    nvidia-cublas* nvidia-cuda-cupti* nvidia-cuda-nvrtc* nvidia-cuda-runtime* nvidia-cudnn-cu* nvidia-cufft*
    nvidia-cufile* nvidia-curand* nvidia-cusolver* nvidia-cusparse* nvidia-nccl* nvidia-nvjitlink*
    nvidia-nvshmem* nvidia-nvtx* pytorch-triton
  not_libraries: cuda-python cuda-bindings cuda-core cuda-pathfinder
  # They load CUDA 11's libraries from the environment, and not from torch's wheels.
  library_users: cupy cupy-cuda* numba onnxruntime-gpu tensorflow jax jaxlib mxnet-cu* dgl-cu* pycuda
  nvcc: cuda cuda-toolkit cudatoolkit-dev cuda-nvcc cuda-compiler nvcc-*
  compilers: gcc gxx gcc-linux-* gxx-linux-* gcc-impl-* gxx-impl-* c-compiler cxx-compiler compilers

# Up to this version, pytorch-cuda depended on the whole toolkit.
pytorch_cuda_brought_nvcc: 11.7

# Names that follow CUDA's major version: a pattern, and the name for another version.
renamed_by_cuda:
  cupy-cuda\d+x?: cupy-cuda{major}x
  (.+)-cu1\d: \1-cu{major}

# Their old releases had a package for each CUDA, such as dgl-cuda10.2 or dgl-cu111.
named_after_cuda: dgl

# They compile against torch, and have no row in gpu_packages.yml that would bring the compiler.
compiled_against_torch: >-
  flash-attention minkowskiengine tiny-cuda-nn torchsparse diff-gaussian-rasterization simple-knn openfold

# conda's packages of these depend on conda's own framework, which would be a second copy beside a wheel.
need_framework: >-
  *torch* lightning timm kornia fvcore accelerate xformers captum e3nn ogb monai fastai peft diffusers
  sentence-transformers lpips flash-attn deepspeed bitsandbytes fairscale stable-baselines3 pyro-ppl
  tensordict ultralytics transformers dgl triton tensorflow* keras tf-keras

# The newest Python that each series has wheels for. Later series are taken to have any.
wheels_until:
  numpy: {1.17: 3.8, 1.18: 3.8, 1.19: 3.9, 1.20: 3.9, 1.21: 3.10, 1.22: 3.10, 1.23: 3.11, 1.24: 3.11,
          1.25: 3.11, 1.26: 3.12, 2.0: 3.12}
  scipy: {1.4: 3.8, 1.5: 3.9, 1.6: 3.9, 1.7: 3.10, 1.8: 3.10, 1.9: 3.11, 1.10: 3.11, 1.11: 3.12, 1.13: 3.12}
  pandas: {1.0: 3.8, 1.1: 3.9, 1.2: 3.9, 1.3: 3.10, 1.4: 3.10, 1.5: 3.11, 2.0: 3.11, 2.1: 3.12}
  scikit-learn: {0.23: 3.8, 0.24: 3.9, 1.0: 3.10, 1.1: 3.11, 1.2: 3.11, 1.3: 3.12, 1.4: 3.12}
  matplotlib: {3.2: 3.8, 3.3: 3.9, 3.4: 3.9, 3.5: 3.10, 3.6: 3.11, 3.7: 3.12, 3.8: 3.12}
  pillow: {7.2: 3.8, 8.2: 3.9, 8.4: 3.10, 9.1: 3.10, 9.5: 3.11, 10.3: 3.12}

# conda packages that are the same project on PyPI. For any other name, PyPI's may be an unrelated project.
on_pypi: >-
  absl-py addict aiohttp aiosignal albumentations anyio appdirs argon2-cffi argon2-cffi-bindings ase
  asn1crypto astor asttokens astunparse async-timeout attrs awscli babel backcall
  backports-functools-lru-cache beautifulsoup4 biopython black bleach blinker blis bokeh boltons boto3
  botocore bottleneck cachetools catalogue cffi chardet charset-normalizer click cloudpickle colorama comm
  confection configargparse contourpy coverage cryptography cycler cymem cython cytoolz dask datasets debugpy
  decorator defusedxml dill distributed dm-tree docker-pycreds docutils easydict einops entrypoints
  exceptiongroup executing filelock fire flake8 flask fonttools frozenlist fsspec ftfy future gast gdown
  gensim gitdb gitpython gmpy2 google-auth google-auth-oauthlib google-pasta gradio greenlet grpcio gym
  gymnasium h5py huggingface-hub hydra-core idna imagecodecs imageio imageio-ffmpeg importlib-metadata
  importlib-resources iniconfig iopath ipdb ipykernel ipython ipython-genutils ipywidgets isort jedi jinja2
  joblib json5 jsonpatch jsonpointer jsonschema jupyter jupyter-client jupyter-console jupyter-core
  jupyter-server jupyterlab jupyterlab-pygments jupyterlab-server jupyterlab-widgets keras-applications
  keras-preprocessing kiwisolver langcodes lazy-loader librosa lightgbm lightning-utilities llvmlite locket
  loguru lxml markdown markupsafe matplotlib matplotlib-inline mistune ml-collections mlflow modelcif
  more-itertools mpmath multidict multiprocess munch munkres murmurhash mypy natsort nbclassic nbclient
  nbconvert nbformat nest-asyncio networkx nibabel nltk notebook numba numexpr numpy oauthlib olefile
  omegaconf onnx open3d openpyxl opt-einsum optuna packaging pandas pandocfilters parso partd pathspec
  pathtools pathy patsy pexpect pickleshare pillow platformdirs plotly pluggy plyfile pooch portalocker
  pre-commit preshed prody prometheus-client promise prompt-toolkit protobuf psutil ptyprocess pure-eval
  pyarrow pyasn1 pyasn1-modules pybind11 pycocotools pycparser pydantic pydicom pygments pyjwt pylint
  pyopenssl pyparsing pyrsistent pysocks pytest pytest-cov python-dateutil pytz pyu2f pywavelets pyyaml pyzmq
  rdflib rdkit regex reportlab requests requests-oauthlib rich rsa ruamel-yaml ruamel-yaml-clib safetensors
  scikit-image scikit-learn scipy seaborn send2trash sentencepiece sentry-sdk setproctitle setuptools shapely
  shellingham shortuuid simpleitk six smart-open smmap sniffio soupsieve spacy spacy-legacy spacy-loggers
  sphinx sqlalchemy srsly stack-data statsmodels streamlit sympy tabulate tenacity tensorboard
  tensorboard-data-server tensorboard-plugin-wit tensorboardx termcolor terminado testpath thinc threadpoolctl
  tifffile tinycss2 tokenizers toml tomli toolz tornado tqdm traitlets trimesh typeguard typer
  typing-extensions umap-learn urllib3 wandb wasabi wcwidth webencodings websocket-client werkzeug
  widgetsnbextension wrapt xarray xgboost yacs yapf yarl zarr zipp zstandard

channels:
  frozen: pytorch pytorch-nightly pytorch-lts pytorch-test pyg rusty1s
  anaconda: defaults default main anaconda free r pro msys2
  # Their packages depend on NVIDIA's.
  need_nvidia: rapidsai rapidsai-nightly

variables:
  secret: "*token *-token-* *secret* *password* *passwd* *credential* *-key *-key-id *apikey"
  toolkit: cuda-home cuda-path cuda-root cudadir
