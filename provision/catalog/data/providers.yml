# conda-forge's packages, which need no root, and the libraries, headers and programs that they provide.
libgl: libGL.so.*
libgl-devel: libGL.so GL/gl.h GL/glx.h
libegl: libEGL.so.*
libegl-devel: libEGL.so EGL/*
libopengl: libOpenGL.so*
libglu: libGLU.so* GL/glu.h
glew: libGLEW.so* GL/glew.h
glfw: libglfw.so* GLFW/*
glm: glm/*
mesalib: libOSMesa.so* GL/osmesa.h
glib: libglib-2.0.so* libgthread-2.0.so* libgobject-2.0.so*
xorg-libx11: libX11.so* X11/Xlib.h
xorg-libxext: libXext.so*
xorg-libxrender: libXrender.so*
xorg-libsm: libSM.so*
libxcb: libxcb.so*
libsndfile: libsndfile.so* sndfile.h
sox: libsox.so* sox
portaudio: libportaudio.so* portaudio.h
ffmpeg: libav*.so* libswscale.so* libswresample.so* libav*/* ffmpeg ffprobe
cuda-profiler-api: cudaProfiler.h cuda_profiler_api.h
cuda-driver-dev: stubs/libcuda.so
libaio: libaio.so* libaio.h
libnuma: libnuma.so* numa.h
rdma-core: libibverbs.so* infiniband/*
openmpi: libmpi*.so* mpi.h mpicc mpirun
libgomp: libgomp.so*
llvm-openmp: libomp.so* libiomp5.so
libgfortran: libgfortran.so*
mkl: libmkl_*.so*
openblas: libopenblas*.so* libblas.so* liblapack.so* cblas.h
libxcrypt: libcrypt.so* crypt.h
libffi: libffi.so* ffi.h
openssl: libssl.so* libcrypto.so* openssl/*
zlib: libz.so* zlib.h
libjpeg-turbo: libjpeg.so* libturbojpeg.so* jpeglib.h
libpng: libpng*.so* png.h
libtiff: libtiff.so*
hdf5: libhdf5*.so* hdf5.h
cairo: libcairo.so* cairo.h
graphviz: graphviz/* dot
eigen: Eigen/*
libboost-devel: libboost_*.so* boost/*
sparsehash: google/dense_hash_map google/sparse_hash_map
pybind11: pybind11/*
python: libpython3*.so*
cmake: cmake
ninja: ninja
make: make
swig: swig
pkg-config: pkg-config
git: git
wget: wget
patchelf: patchelf
libusb: libusb-1.0.so*
libvips: libvips*.so*
openslide: libopenslide.so*
libudev1: libudev.so*
xorg-libxi: libXi.so*
xorg-libxfixes: libXfixes.so*
xorg-libxxf86vm: libXxf86vm.so*
xorg-libxrandr: libXrandr.so*
xorg-libxinerama: libXinerama.so*
xorg-libxcursor: libXcursor.so*
xorg-libxt: libXt.so*
xorg-libice: libICE.so*
libxkbcommon: libxkbcommon*.so*
freeglut: libglut.so* GL/glut.h
libvulkan-loader: libvulkan.so*
libdrm: libdrm.so*
fontconfig: libfontconfig.so*
freetype: libfreetype.so*
pango: libpango*.so*
dbus: libdbus-1.so*
alsa-lib: libasound.so* alsa/*
pulseaudio-client: libpulse*.so*
fluidsynth: libfluidsynth.so* fluidsynth
libmagic: libmagic.so*
imagemagick: libMagickWand*.so*
zbar: libzbar.so*
tesseract: tesseract
poppler: pdftoppm pdfinfo
openjdk: libjvm.so java javac
geos: libgeos*.so* geos_c.h
libspatialindex: libspatialindex*.so*
gsl: libgsl*.so* gsl/*
gmp: libgmp*.so* gmp.h
mpfr: libmpfr.so* mpfr.h
fftw: libfftw3*.so* fftw3.h
metis: libmetis.so* metis.h
suitesparse: libcholmod.so*
glpk: libglpk.so* glpk.h
tbb: libtbb*.so*
libxml2: libxml2.so*
libcurl: libcurl.so* curl/*
bzip2: libbz2.so* bzlib.h
liblzma-devel: lzma.h
libcxx: libc++.so*
ncurses: libtinfo*.so* libncurses*.so*
libpq: libpq.so* pg_config
