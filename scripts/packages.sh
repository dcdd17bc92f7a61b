# shellcheck shell=bash disable=SC2034
# The Debian 12 packages that ./dev installs, by what they are needed for.

build_packages=(
  ca-certificates ccache clang-22 cmake g++ git libclang-22-dev
  libclang-cpp22-dev libclc-22 libclc-22-dev libcli11-dev libedit-dev libfmt-dev libgmock-dev
  libgraphviz-dev libgtest-dev liblld-22-dev liblz4-dev libpng-dev librapidcheck-dev libutfcpp-dev
  libxxhash-dev libzstd-dev lld-22 llvm-22-dev ninja-build nlohmann-json3-dev ocl-icd-opencl-dev pkg-config
  zlib1g-dev fonts-dejavu-core graphviz pocl-opencl-icd
)

lint_packages=(clang-format-22 clang-tidy-22 flake8 mypy python3 python3-numpy shellcheck)

# Independent oracles, and the applications that the tests check.
test_packages=(
  chromium chromium-driver clang-tools-22 clblast-tests firefox-esr gcc-mingw-w64-x86-64-win32
  gfortran piglit python-pyopencl-doc python3-gmpy2 python3-mako python3-numpy python3-pexpect python3-pyopencl python3-pytest
  lcov python3-selenium spirv-tools time wine wine64 groff-base zsh
)

conformance_packages=(darktable ffmpeg hashcat python3-opencv python3-pyfai python3-silx)
bench_packages=(ffmpeg hashcat python3-opencv oclgrind python3.11-dbg)
package_packages=(dpkg-dev file)
sanitizer_packages=(libclang-rt-22-dev)
