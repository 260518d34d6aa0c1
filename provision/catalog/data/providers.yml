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
patchelf: patchelf
