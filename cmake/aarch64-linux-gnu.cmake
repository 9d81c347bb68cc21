# Cross-builds for AArch64 with Debian's compiler, and runs tests under qemu-user. The libraries
# are Debian's arm64 packages, which `./dev aarch64` unpacks.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)

cmake_path(SET unpacked NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../.cache/arm64/root)
set(CMAKE_FIND_ROOT_PATH ${unpacked})
set(CMAKE_EXE_LINKER_FLAGS_INIT -L${unpacked}/usr/lib/aarch64-linux-gnu)
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64 -L /usr/aarch64-linux-gnu
  -E LD_LIBRARY_PATH=${unpacked}/usr/lib/aarch64-linux-gnu)
