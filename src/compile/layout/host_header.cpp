// A host header is compiled as the clang command would compile it, so Clang's driver finds the
// system's include folders and understands the user's flags.
#include "compile/layout/clang_types.h"

#include "compile/driver.h"
#include "support/error.h"

#include <llvm/Support/MemoryBuffer.h>
#include <llvm/TargetParser/Host.h>
#include <llvm/TargetParser/Triple.h>

namespace kloupe::compile::layout {
namespace {

/// Stand-ins for a target whose own system headers are not on this machine.
constexpr std::string_view standInFolder = "/kloupe-builtin/host";

std::vector<SourceFile> standInHeaders() {
  const std::string folder = std::string(standInFolder) + '/';
  std::string integers = "#pragma once\n#include <stdint.h>\nnamespace std {\n"
                         "using ::intptr_t; using ::uintptr_t;\n";
  for (int bits : {8, 16, 32, 64})
    integers += fmt::format("using ::int{0}_t; using ::uint{0}_t;\n", bits);
  std::vector<SourceFile> headers = {
      {folder + "cstdint", integers + "}\n"},
      {folder + "cstddef", "#pragma once\n#include <stddef.h>\n"
                           "namespace std { using ::size_t; using ::ptrdiff_t; }\n"},
      {folder + "array",
       "#pragma once\n#include <cstddef>\n"
       "namespace std { template <class T, size_t N> struct array { T items[N]; }; }\n"},
      {folder + "assert.h", "#ifndef __cplusplus\n#define static_assert _Static_assert\n#endif\n"},
      {folder + "setjmp.h", ""}};
  // Khronos's headers are the same on every system.
  for (const char *name :
       {"cl.h", "cl_platform.h", "cl_version.h", "cl_ext.h", "cl_gl.h", "opencl.h"})
    if (auto text = llvm::MemoryBuffer::getFile(llvm::Twine("/usr/include/CL/") + name))
      headers.push_back({folder + "CL/" + name, (*text)->getBuffer().str()});
  return headers;
}

std::string tripleOf(const std::string &name) {
  if (name.empty())
    return llvm::sys::getDefaultTargetTriple();
  if (name == "windows" || name == "win64")
    return "x86_64-pc-windows-msvc";
  if (name == "win32")
    return "i686-pc-windows-msvc";
  if (name == "linux")
    return "x86_64-linux-gnu";
  if (name == "macos")
    return "arm64-apple-macosx";
  if (llvm::Triple(name).getArch() == llvm::Triple::UnknownArch)
    fail("unknown host target '{}': give windows, win32, linux, macos or a triple such as "
         "i686-linux-gnu",
         name);
  return llvm::Triple::normalize(name);
}

std::vector<std::string> frontEndArguments(const HostHeader &header, const char *language) {
  const std::string triple = tripleOf(header.triple);
  const llvm::Triple here(llvm::sys::getDefaultTargetTriple());
  const std::string standIns(standInFolder);
  std::vector<std::string> words = {"-fsyntax-only", "-w", "-x", language};
  if (llvm::Triple(triple).getArch() != here.getArch() ||
      llvm::Triple(triple).getOS() != here.getOS())
    words.insert(words.end(), {"-ffreestanding", "-nostdlibinc", "-idirafter", standIns});
  words.insert(words.end(), header.flags.begin(), header.flags.end());
  return withContext("--host-flags", [&] { return askDriver(triple, words); });
}

} // namespace

Types readHostTypes(const HostHeader &header, const Wanted &wanted) {
  const Request request{.sources = {header.file}, .headers = standInHeaders()};
  const auto readAs = [&](const char *language) {
    return readTypes(request, frontEndArguments(header, language), wanted);
  };
  for (const std::string &flag : header.flags)
    if (flag.starts_with("-std="))
      return readAs(flag.find("++") == std::string::npos ? "c" : "c++");
  Types asCxx = readAs("c++");
  if (!hasErrors(asCxx.diagnostics))
    return asCxx;
  Types asC = readAs("c");
  return std::move(hasErrors(asC.diagnostics) ? asCxx : asC);
}

} // namespace kloupe::compile::layout
