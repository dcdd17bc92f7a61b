#include "compile/cuda.h"

#include "compile/driver.h"
#include "support/error.h"
#include "support/process.h"

#include <llvm/TargetParser/Host.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

namespace kloupe::compile {
namespace {

/// The ptxas on PATH may be a script that starts the real one, or stand apart from its toolkit as
/// Debian's does, so a folder counts only if it has libdevice.
std::string toolkitFolder() {
  std::vector<std::filesystem::path> folders;
  std::error_code ignored;
  if (const std::optional<std::string> ptxas = findProgram("ptxas"))
    folders.push_back(std::filesystem::canonical(*ptxas, ignored).parent_path().parent_path());
  const char *named = std::getenv("CUDA_PATH");
  if (!named)
    named = std::getenv("CUDA_HOME");
  if (named)
    folders.emplace_back(named);
  else
    folders.insert(folders.end(), {"/usr/local/cuda", "/usr/lib/cuda"});
  for (const std::filesystem::path &folder : folders)
    if (std::filesystem::is_directory(folder / "nvvm/libdevice", ignored))
      return folder;
  fail("CUDA sources need the headers and libdevice of a CUDA toolkit, and none was found; if "
       "there is one, set CUDA_PATH");
}

} // namespace

bool isCudaSource(const SourceFile &source) {
  if (source.name.ends_with(".cu") || source.name.ends_with(".cuh"))
    return true;
  const auto holds = [&](std::string_view text) { return source.text.find(text) != text.npos; };
  return !source.name.ends_with(".cl") && holds("__global__") && !holds("__kernel") &&
         !holds("kernel void");
}

std::vector<std::string> cudaArguments(const Request &request) {
  const std::string toolkit = toolkitFolder();
  std::vector<std::string> words = {"-x",
                                    "cuda",
                                    "--cuda-device-only",
                                    "--cuda-gpu-arch=" + request.device.cpu,
                                    "--cuda-path=" + toolkit,
                                    "-isystem",
                                    toolkit + "/include/cccl",
                                    "-std=" + request.options.cudaStandard,
                                    "-O2",
                                    "-S",
                                    "-emit-llvm",
                                    "-Wno-unknown-cuda-version"};
  if (request.options.denormalsAreZero)
    words.emplace_back("-fgpu-flush-denormals-to-zero");
  if (request.options.approximateMath)
    words.emplace_back("-fgpu-approx-transcendentals");
  std::vector<std::string> arguments = askDriver(llvm::sys::getDefaultTargetTriple(), words);
  arguments.emplace_back("-disable-llvm-passes");
  return arguments;
}

std::string cudaPtxFeature(const std::string &gpu) {
  const std::vector<std::string> arguments = cudaArguments({.device = {.cpu = gpu}});
  const auto found = std::ranges::find_if(
      arguments, [](const std::string &argument) { return argument.starts_with("+ptx"); });
  if (found == arguments.end())
    fail("Clang does not know the installed CUDA toolkit");
  return *found;
}

} // namespace kloupe::compile
