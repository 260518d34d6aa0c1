# Facts for reading other people's repositories. Lists hold patterns (* and [..]) for names in PyPI's spelling:
# lower case, with a dash for each dot and underscore.

# The first that matches gives the reason. `only`: one manager, conda's part of a full export, or
# what has no address.
dropped:
  - why: it is only for macOS or Windows.
    names: >-
      appnope pyobjc* libcxx* tensorflow-metal tensorflow-deps python-app *-osx-64 *-osx-arm64 cctools* ld64*
      tapi sigtool pywin32* pypiwin32 pywinpty winpty pyreadline pyreadline3 win-inet-pton win32-setctime
      wincertstore windows-curses triton-windows tensorflow-intel vc vc14* vcomp14 vs20* ucrt m2-* m2w64-*
      msys2-* icc-rt libwinpthread *-win-64
  - why: it is one of Ubuntu's own tools, which a freeze of the system's Python lists.
    only: pip
    names: >-
      python-apt unattended-upgrades ubuntu-* distro-info command-not-found cloud-init language-selector ufw apturl
      screen-resolution-extra usb-creator xkit cupshelpers
  - why: provision does the installing, and the environment gets a current pip.
    names: pip
  - why: conda's internals and the by-products of an installation are not asked for by name.
    names: >-
      -* python-abi pkg-resources unknown conda conda-env conda-build conda-content-trust conda-package-*
      conda-libmamba-solver conda-repo-cli conda-token conda-verify anaconda anaconda-* navigator-updater pycosat
      libmamba* nb-conda nb-conda-kernels
  - why: the solver picks a C and C++ runtime that fits; an old one causes GLIBCXX errors.
    only: conda
    names: libgcc libgcc-ng libstdcxx libstdcxx-ng libgomp libgfortran*
  - why: PyPI's is a clipboard tool. For OpenAI's, add --pip 'clip @ git+https://github.com/openai/CLIP'.
    only: index
    names: clip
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
      aws-checksums aws-crt-cpp aws-sdk-cpp azure-*-cpp backports blas blas-devel blosc boost boost-cpp
      bottleneck brotli brotli-bin brotlipy brunsli bzip2 c-ares c-blosc2 ca-certificates cairo certifi cfitsio charls cpython
      cyrus-sasl dataclasses dav1d dbus double-conversion enum34 epoxy expat fftw font-* fontconfig fonts-*
      freeglut freetype fribidi gdk-pixbuf gettext gettext-tools gflags giflib glib glib-tools glog gmp gnutls
      graphite2 grpc-cpp gst-plugins-* gstreamer gtk[23] gts harfbuzz hdf4 hdf5 icu intel-openmp jack jasper
      jbig jpeg jxrlib keyutils krb5 lame lcms2 lerc lib* llvm-openmp lmdb lz4-c lzo magma mkl mkl-devel
      mkl-include mpc mpfr mpg123 mysql mysql-common mysql-libs ncurses nettle ninja-base nomkl nspr nss
      ocl-icd* openblas* openh264 openjpeg openldap openssl orc p11-kit pango pathlib pcre pcre2 pixman
      pthread-stubs pugixml pulseaudio* pybind11-abi pycairo pyqt pyqt-impl pyqt5-sip pyqtchart pyqtwebengine
      qhull qt qt-main qt-webengine
      qt6-main qtwebkit rav1e re2 readline rhash s2n sip sleef snappy sqlite svt-av1 tbb tbb-devel tbb4py tk typing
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

# Those of them that take no value, so that what follows is a package.
pip_switches: >-
  --no-build-isolation --pre --no-index --no-deps --prefer-binary -U --require-hashes --upgrade --no-cache-dir
  --use-pep517 --user --force-reinstall

# What people write for a project. PyPI has nothing under these names, or nothing that installs today.
misnamed:
  cv2: opencv-python
  dateutil: python-dateutil
  faiss: faiss-cpu
  mpl-toolkits: matplotlib
  opencv: opencv-python
  pil: pillow
  pyav: av
  pytorch: torch
  skimage: scikit-image
  yaml: pyyaml

# Projects whose setup.py downloads its sources, and a fork that has wheels of the same module.
forks_with_wheels:
  pytrec-eval: pytrec-eval-terrier

# No one writes these by hand, so a file that pins two of them is an export.
export_signs: -libgcc-mutex -openmp-mutex ca-certificates ld-impl-* libffi ncurses readline tk xz vc libcxx

# An export with one of these holds the whole Anaconda distribution.
distribution_signs: anaconda -anaconda-depends anaconda-navigator
# Its parts that no other package loads unasked, as pandas does openpyxl or tables. Each goes unless it is imported.
distribution_parts: >-
  alabaster asn1crypto astroid astropy atomicwrites attrs autopep8 babel backcall backports* bitarray bkcharts bleach bokeh
  boto bottleneck cffi clyent contextlib2 cryptography curl cytoolz dbus defusedxml distributed docutils entrypoints fastcache
  flake8 flask get-terminal-size gevent glob2 gmpy2 greenlet gst-* gstreamer heapdict imagesize ipykernel ipython* ipywidgets
  isort itsdangerous jedi jeepney jsonschema jupyter* keyring kiwisolver lazy-object-proxy liblief llvmlite locket mccabe mistune
  more-itertools mpmath multipledispatch nbconvert nbformat nltk nose notebook numba numexpr numpydoc olefile pandoc* parso partd
  path-py pathlib2 patsy pep8 pexpect pickleshare pkginfo pluggy ply prometheus-client prompt-toolkit ptyprocess py py-lief
  pycodestyle pycparser pycurl pydocstyle pyflakes pylint pyodbc pyopenssl pyrsistent pysocks pytest* python-libarchive-c
  pyzmq qt qtawesome qtconsole qtpy pyqt rope secretstorage send2trash simplegeneric singledispatch sip snowballstemmer
  sortedcollections sphinx* spyder* statsmodels tblib terminado testpath tornado traitlets unicodecsv unixodbc wcwidth werkzeug
  widgetsnbextension wurlitzer xlwings zeromq zict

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
  pointnet2-ops

# Releases that load only beside the torch of their day, and one without compiled code that has the same interface.
portable_instead:
  torchtext: {0.7: 0.6.0, 0.8: 0.6.0}

# Packages with an edition of the same version that compiles nothing. It lacks some modules, which the `users` import.
plain_editions:
  mmcv-full: {name: mmcv, lacks: mmcv.ops mmcv._ext mmcv.utils.ext_loader, users: mm*}
  mmcv: {name: mmcv-lite, lacks: mmcv.ops mmcv._ext mmcv.utils.ext_loader, users: "mm[!e]* mmedit",
         first: 2.0.0, since: 2023-04-06, came_with: mmengine}

# conda's packages of these depend on conda's own framework, which would be a second copy beside a wheel.
need_framework: >-
  *torch* lightning timm kornia fvcore accelerate xformers captum e3nn ogb monai fastai peft diffusers
  sentence-transformers lpips flash-attn deepspeed bitsandbytes fairscale stable-baselines3 pyro-ppl
  tensordict ultralytics transformers dgl triton tensorflow* keras tf-keras

# The newest Python that each series has wheels for. Later series are taken to have any.
wheels_until:
  numpy: {1.16: 3.7, 1.17: 3.8, 1.18: 3.8, 1.19: 3.9, 1.20: 3.9, 1.21: 3.10, 1.22: 3.10, 1.23: 3.11,
          1.24: 3.11, 1.25: 3.11, 1.26: 3.12, 2.0: 3.12}
  scipy: {1.2: 3.7, 1.4: 3.8, 1.5: 3.9, 1.6: 3.9, 1.7: 3.10, 1.8: 3.10, 1.9: 3.11, 1.10: 3.11, 1.11: 3.12,
          1.13: 3.12}
  pandas: {0.24: 3.7, 1.0: 3.8, 1.1: 3.9, 1.2: 3.9, 1.3: 3.10, 1.4: 3.10, 1.5: 3.11, 2.0: 3.11, 2.1: 3.12}
  scikit-learn: {0.21: 3.7, 0.23: 3.8, 0.24: 3.9, 1.0: 3.10, 1.1: 3.11, 1.2: 3.11, 1.3: 3.12, 1.4: 3.12}
  matplotlib: {3.0: 3.7, 3.2: 3.8, 3.3: 3.9, 3.4: 3.9, 3.5: 3.10, 3.6: 3.11, 3.7: 3.12, 3.8: 3.12}
  pillow: {6.1: 3.7, 7.2: 3.8, 8.2: 3.9, 8.4: 3.10, 9.1: 3.10, 9.5: 3.11, 10.3: 3.12}

# conda packages that are the same project on PyPI. For any other name, PyPI's may be an unrelated project.
on_pypi: >-
  absl-py addict aiohappyeyeballs aiohttp aiosignal alabaster albumentations altair anndata annotated-types
  antlr4-python3-runtime anyio appdirs argcomplete argh argon2-cffi argon2-cffi-bindings arrow ase asn1crypto
  astor astroid astropy asttokens astunparse async-generator async-lru async-timeout atomicwrites attrs
  audioread autograd autopep8 awscli babel backcall backports-functools-lru-cache bcrypt beautifulsoup4
  binaryornot biopython bitarray black bleach blinker blis bokeh boltons boto3 botocore bottleneck
  cached-property cachetools catalogue cattrs cffi cftime chardet charset-normalizer click cloudpickle cmaes
  colorama colorcet coloredlogs colorlog comm confection configargparse configparser conllu contourpy
  cookiecutter coverage cryptography cvxpy cycler cymem cython cytoolz dask datasets debugpy decorator
  defusedxml deprecated diff-match-patch dill distlib distributed distro dm-tree docker-pycreds docutils
  easydict editdistance einops entrypoints et-xmlfile exceptiongroup executing fastapi fastjsonschema
  fastprogress filelock fire flake8 flask flatbuffers fonttools fqdn frozenlist fsspec ftfy future gast gdown
  gensim gevent gitdb gitdb2 gitpython glob2 gmpy2 google-api-core google-auth google-auth-oauthlib
  google-pasta googleapis-common-protos gradio greenlet grpcio gym gymnasium h11 h2 h5py hpack html5lib
  httpcore httpx huggingface-hub humanfriendly hydra-core hyperframe idna imagecodecs imageio imageio-ffmpeg
  imagesize importlib-metadata importlib-resources inflect inflection iniconfig intervaltree iopath ipdb
  ipykernel ipython ipython-genutils ipywidgets isodate isoduration isort itsdangerous jedi jeepney jinja2
  jmespath joblib json5 jsonlines jsonpatch jsonpickle jsonpointer jsonschema jsonschema-specifications
  jupyter jupyter-client jupyter-console jupyter-core jupyter-events jupyter-lsp jupyter-server
  jupyter-server-terminals jupyterlab jupyterlab-pygments jupyterlab-server jupyterlab-widgets
  keras-applications keras-preprocessing keyring kiwisolver langcodes lazy-loader lazy-object-proxy librosa
  lightgbm lightning-utilities llvmlite locket loguru lxml markdown markdown-it-py markupsafe matplotlib
  matplotlib-inline mccabe mdanalysis mdtraj mdurl mistune ml-collections mlflow mock modelcif more-itertools
  moviepy mpmath multidict multiprocess munch munkres murmurhash mypy mypy-extensions natsort nbclassic
  nbclient nbconvert nbformat nest-asyncio networkx nibabel nltk nose notebook notebook-shim numba numexpr
  numpy numpydoc oauthlib olefile omegaconf onnx open3d openpyxl opt-einsum optuna overrides packaging pandas
  pandocfilters paramiko parso partd pathspec pathtools pathy patsy pep8 pexpect pickleshare pillow pint
  pkginfo pkgutil-resolve-name platformdirs plotly pluggy ply plyfile pooch portalocker pre-commit preshed
  prettytable prody proglog prometheus-client promise prompt-toolkit propcache proto-plus protobuf psutil
  ptyprocess pure-eval py py-cpuinfo pyarrow pyasn1 pyasn1-modules pybind11 pycocotools pycodestyle pycparser
  pydantic pydantic-core pydeprecate pydicom pydocstyle pydot pydub pyflakes pyglet pygments pyjwt pylint
  pymatgen pynndescent pyopengl pyopenssl pyparsing pyrsistent pysocks pytest pytest-cov python-dateutil
  python-json-logger python-louvain python-slugify pytools pytz pyu2f pywavelets pyyaml pyzmq qtawesome
  qtconsole qtpy rdflib rdkit referencing regex reportlab requests requests-oauthlib resampy responses
  rfc3339-validator rfc3986 rfc3986-validator rich rpds-py rsa ruamel-yaml ruamel-yaml-clib s3transfer
  sacremoses safetensors scanpy scikit-image scikit-learn scipy seaborn secretstorage send2trash sentencepiece
  sentry-sdk setproctitle setuptools shapely shellingham shortuuid simpleitk simplejson six smart-open smmap
  sniffio snowballstemmer sortedcontainers soundfile soupsieve spacy spacy-legacy spacy-loggers spglib sphinx
  sqlalchemy srsly stack-data statsmodels streamlit subprocess32 sympy tabulate tblib tenacity tensorboard
  tensorboard-data-server tensorboard-plugin-wit tensorboardx termcolor terminado testpath text-unidecode
  textdistance thinc threadpoolctl tifffile tinycss2 tokenizers toml tomli tomlkit toolz tornado tqdm
  traitlets trimesh typed-ast typeguard typer types-python-dateutil typing-extensions ujson umap-learn
  uncertainties unidecode uri-template urllib3 uvicorn virtualenv wandb wasabi watchdog wcwidth webcolors
  webencodings websocket-client websockets werkzeug widgetsnbextension wrapt xarray xgboost xlrd xlsxwriter
  xmltodict xyzservices yacs yapf yarl zarr zict zipp zope-interface zstandard

channels:
  frozen: pytorch pytorch-nightly pytorch-lts pytorch-test pyg rusty1s
  anaconda: defaults default main anaconda free r pro msys2
  # Their packages depend on NVIDIA's.
  need_nvidia: rapidsai rapidsai-nightly

variables:
  secret: "*token *-token-* *secret* *password* *passwd* *credential* *-key *-key-id *apikey"
  toolkit: cuda-home cuda-path cuda-root cudadir
  # torchrun, MPI or the scheduler sets these for the job.
  launcher: rank *-rank *world-size master-* torchelastic-* slurm-* pbs-* sge-* lsb-* ompi-* pmi-* cuda-visible-devices

# What a script's name says of its part in a repository. docs/check.md says what follows from each.
scripts:
  usual: main* train* run* demo* inference*
  trains: main* train* finetune* fine-tune*
  results: main* train* pretrain* run* eval* test* infer* predict* generate* sampl*
  prepares: >-
    extract* preprocess* pre-process* prepare* download* *-preprocess *-preprocessing
    build-data* create-data* gen-data* get-data* make-data* process-data*
  # A script with such a name, or in such a folder, only prepares, unless it trains or gives results.
  about_data: data *-data dataset datasets preprocess* pre-process*
  # Folders for showing or shipping a model. A list of packages in one of these is not the repository's.
  add_on_folders: >-
    demo demos demo-* *-demo app webui web-ui gradio* streamlit* server serving
    deploy* export onnx* tensorrt* trt openvino*

# Markdown files whose commands are not for a repository's users.
guides_for_developers: contribut* change* release* develop* history news maintain* security

# Optional dependencies that a package loads only when `call` runs. `beside` is a word of the same file, and `since`
# the day of the first release that needs them.
implied:
  - {needs: accelerate, beside: from_pretrained, call: '\bdevice_map *= *["'']\w+["'']|\blow_cpu_mem_usage *= *True'}
  - {needs: accelerate, beside: transformers, call: '\b(Seq2Seq)?TrainingArguments\b', since: 2023-05-10}
  - {needs: accelerate, beside: diffusers, call: '\benable_(model|sequential)_cpu_offload'}
  - needs: sentencepiece
    beside: transformers
    call: '\b(Llama|M?T5|XLMRoberta|XLNet|Albert|Marian|MBart(50)?|M2M100|Pegasus|DebertaV2)Tokenizer\.from_pretrained'
  - {needs: rouge-score, call: '\b(evaluate\.load|load_metric)\(["'']rouge["'']\)'}
  - {needs: seqeval, call: '\b(evaluate\.load|load_metric)\(["'']seqeval["'']\)'}
  - {needs: sacrebleu, call: '\b(evaluate\.load|load_metric)\(["'']sacrebleu["'']\)'}
  - {needs: jiwer, call: '\b(evaluate\.load|load_metric)\(["''][wc]er["'']\)'}
  - {needs: openpyxl, beside: pandas, call: '\b(read|to)_excel(?=\()'}
  - {needs: pyarrow, beside: pandas, call: '\b(read|to)_(parquet|feather)(?=\()'}
  - {needs: tables, beside: pandas, call: '\b(read_hdf|to_hdf|HDFStore)(?=\()'}
  - {needs: tabulate, beside: pandas, call: '\bto_markdown(?=\()'}
  - {needs: imageio-ffmpeg, call: '\bimageio\.(mimwrite|mimsave|get_writer)(?=\(.*\.mp4)'}
  - {needs: av, beside: torchvision, call: '\bio\.(read|write)_video(?=\()'}
  - {needs: leidenalg, beside: scanpy, call: '\btl\.leiden(?=\()'}
  - {needs: scikit-misc, beside: scanpy, call: '\bflavor *= *["'']seurat_v3["'']'}
  - {needs: tensorboard, call: '(?m)^(from|import) torch\.utils\.tensorboard'}
  - {needs: tensorboard, beside: lightning, call: '\bTensorBoardLogger(?=\()'}
  - {needs: wandb, beside: lightning, call: '\bWandbLogger(?=\()'}

# Calls that need data which NLTK does not bring, each with a line that tries it.
nltk_calls:
  cmudict.dict: &cmudict nltk.corpus.cmudict.ensure_loaded()
  cmudict.entries: *cmudict
  lemmatize: &wordnet nltk.corpus.wordnet.ensure_loaded()
  pos_tag: nltk.pos_tag(["a"])
  sent_tokenize: &punkt nltk.sent_tokenize("a")
  stopwords.words: nltk.corpus.stopwords.ensure_loaded()
  synsets: *wordnet
  word_tokenize: *punkt
