#include "model/toolkit.h"

#include <algorithm>

namespace kloupe::model {

bool isToolkitFile(std::string_view path) {
  constexpr std::string_view folders[] = {
      "/usr/include/",     "/usr/lib/",          "/lib/clang/",
      "/lib/gcc/",         "/include/c++/",      "/include/crt/",
      "/include/cccl/",    "/include/clc/",      "/opt/rocm",
      "-linux/include/",   "/cuda/include/",     "/bin/../include/",
      "/nvidia/cu",        "/triton/language/",  "/NVIDIA GPU Computing Toolkit/",
      "/julia/packages/",  "/share/julia/base/", "/Microsoft Visual Studio/",
      "/.julia/packages/", "/numba/cuda/",       "/torch/_inductor/runtime/",
      "/rustc/",           "/rustlib/"};
  std::string plain(path);
  std::ranges::replace(plain, '\\', '/');
  return (plain.starts_with("/usr/local/cuda") && plain.find("/include/") != plain.npos) ||
         std::ranges::any_of(
             folders, [&](std::string_view folder) { return plain.find(folder) != plain.npos; });
}

const SourcePosition &usersPosition(const LineRow &row, std::span<const SourceFile> files) {
  auto isUsers = [&](const SourcePosition &position) {
    return position.line != 0 && position.file < files.size() &&
           !isToolkitFile(files[position.file].path);
  };
  if (row.inlinedAt.empty() || isUsers(row.position))
    return row.position;
  auto call = std::ranges::find_if(row.inlinedAt, isUsers, &InlinedCall::site);
  return call == row.inlinedAt.end() ? row.position : call->site;
}

} // namespace kloupe::model
