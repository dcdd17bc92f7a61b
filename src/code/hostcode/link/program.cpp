#include "hostcode/link/program.h"

#include "formats/host/image.h"
#include "hostcode/link/masm.h"
#include "hostcode/link/object.h"
#include "support/child_tasks.h"
#include "support/files.h"
#include "support/resource_limits.h"
#include "support/text.h"

#include <lld/Common/Driver.h>
#include <llvm/Object/COFFImportFile.h>

#include <csignal>
#include <set>

LLD_HAS_DRIVER(coff)
LLD_HAS_DRIVER(elf)

namespace kloupe::hostcode {
namespace {

using formats::host::Image;

struct Machine {
  std::string_view name;
  std::string_view triple; ///< Its first part.
  llvm::COFF::MachineTypes coff;
  std::string_view interpreter;
  /// Start-up code for an ELF source that has only `main`: the call, and two ways to end.
  std::string_view callMain, exitByKernel, exitByLibrary;
};

constexpr Machine machines[] = {
    {"x86-64", "x86_64", llvm::COFF::IMAGE_FILE_MACHINE_AMD64, "/lib64/ld-linux-x86-64.so.2",
     ".att_syntax; mov (%rsp), %edi; lea 8(%rsp), %rsi; call main; mov %eax, %edi",
     "mov $231, %eax; syscall", "call exit"},
    {"i386", "i386", llvm::COFF::IMAGE_FILE_MACHINE_I386, "/lib/ld-linux.so.2",
     ".att_syntax; mov (%esp), %eax; lea 4(%esp), %ecx; sub $8, %esp; push %ecx; push %eax; call "
     "main",
     "mov %eax, %ebx; mov $252, %eax; int $0x80", "mov %eax, (%esp); call exit"},
    {"aarch64", "aarch64", llvm::COFF::IMAGE_FILE_MACHINE_ARM64, "/lib/ld-linux-aarch64.so.1",
     "ldr x0, [sp]; add x1, sp, 8; bl main", "mov x8, 94; svc 0", "bl exit"}};

const Machine &machineNamed(const std::string &arch) {
  for (const Machine &machine : machines)
    if (arch.empty() || arch == machine.name || arch == machine.triple)
      return machine;
  fail("a program is for x86-64, i386 or aarch64, and not for '{}'", arch);
}

Imports parseImports(const std::vector<std::string> &options) {
  Imports imports;
  for (const std::string &option : options) {
    size_t colon = option.find_first_of(":,");
    if (colon == std::string::npos || colon == 0 || colon + 1 == option.size())
      fail("write an import as LIBRARY:NAME,NAME, and not as '{}'", option);
    for (std::string_view name : split(std::string_view(option).substr(colon + 1), ','))
      imports[option.substr(0, colon)].emplace_back(trim(name));
  }
  return imports;
}

class Builder {
public:
  Builder(ProgramSource chosen, const TemporaryFolder &scratch)
      : source(std::move(chosen)), masm(plainText(source.text)),
        machine(machineNamed(source.arch.empty() && masm.is32Bit ? "i386" : source.arch)),
        folder(scratch), isPe(source.format == "pe"), imports(parseImports(source.imports)),
        triple(std::string(machine.triple) + (isPe ? "-w64-windows-gnu" : "-unknown-linux-gnu")) {
    source.text = std::string(plainText(source.text)) + "\n";
    source.masm |= masm.isMasm;
    if (!source.masm)
      return;
    if (!isPe || machine.name == "aarch64")
      fail("MASM source is for --format pe, on x86-64 or i386");
    triple = std::string(machine.triple) + "-pc-windows-msvc";
    source.text = source.text.substr(0, masm.length) + "\n";
    if (source.entry.empty())
      source.entry = masm.entry;
  }

  /// Leaves the file "program" in the folder, and returns the warnings.
  std::string build(const IncludeObserver &onInclude) {
    AssembledObject assembled = assembleObject(source, triple, objectPath(), onInclude);
    for (auto &[library, names] : assembled.imports)
      imports[library].insert(imports[library].end(), names.begin(), names.end());
    std::string entry = prepareEntry();
    findWanted();
    if (isPe)
      linkPe(entry);
    else
      linkElf(entry);
    return assembled.warnings;
  }

private:
  std::string objectPath() const { return folder.file("source.o"); }
  std::shared_ptr<const Image> readObject() const {
    return readImage(readFile(objectPath()), formats::host::Depth::Symbols);
  }

  /// Makes the entry point global, or adds one that calls main, and assembles again.
  std::string prepareEntry() {
    std::shared_ptr<const Image> object = readObject();
    std::vector<std::string> choices{"_start",          "start", "mainCRTStartup",
                                     "_mainCRTStartup", "main",  "_main"};
    if (!source.entry.empty())
      choices = {source.entry, "_" + source.entry};
    auto entry = std::ranges::find_if(choices, [&](const std::string &name) {
      return std::ranges::count(object->symbols, name, &formats::host::Symbol::name) > 0;
    });
    if (entry == choices.end())
      throw AssemblyError(fmt::format("{}: there is no entry point: {}", source.path,
                                      source.entry.empty()
                                          ? "define _start or main, or give --entry"
                                          : source.entry + " is not defined"));
    std::string name = *entry;
    if (source.masm)
      source.entry = name;
    if (name == "main" && !isPe && source.entry.empty()) {
      // Only the C library's exit flushes its streams.
      bool usesLibc = imports.contains("libc.so.6");
      if (usesLibc)
        imports["libc.so.6"].emplace_back("exit");
      name = "_start";
      source.text += fmt::format(".text; .p2align 2; _start: {}; {}\n", machine.callMain,
                                 usesLibc ? machine.exitByLibrary : machine.exitByKernel);
    }
    if (!source.masm)
      source.text += fmt::format(".globl \"{}\"\n", name);
    object.reset();
    assembleObject(source, triple, objectPath());
    return name;
  }

  /// Whether the source's `symbol` means the import `name`: 32-bit Windows writes _name@8.
  bool refersTo(std::string_view symbol, std::string_view name) const {
    return symbol == name || undecorated(symbol) == name;
  }

  /// MASM source leaves the underscore to its assembler.
  std::string_view undecorated(std::string_view symbol) const {
    if (!isPe || machine.name != "i386" || !(source.masm || symbol.starts_with('_')))
      return symbol;
    symbol.remove_prefix(symbol.starts_with('_') ? 1 : 0);
    return symbol.substr(0, symbol.find('@'));
  }

  /// Pairs each symbol that the source uses and does not define with its library.
  void findWanted() {
    std::shared_ptr<const Image> object = readObject();
    std::set<std::string> undefined;
    for (const formats::host::Section &section : object->sections)
      for (const formats::host::Relocation &relocation : section.relocations)
        if (!relocation.target)
          undefined.emplace(
              relocation.symbol.substr(relocation.symbol.starts_with("__imp_") ? 6 : 0));
    if (source.masm && undefined.contains("$"))
      throw AssemblyError(fmt::format("{}: {}", source.path, masmAdvice("$")));
    for (const auto &[library, names] : imports)
      for (const std::string &name : names)
        std::erase_if(undefined, [&](const std::string &symbol) {
          if (refersTo(symbol, name))
            wanted[library].emplace_back(symbol, name);
          return refersTo(symbol, name);
        });
    // INCLUDELIB does not say which names are a library's, so only one can have all the others.
    std::vector<std::string> open = masm.libraries;
    std::erase_if(open, [&](const std::string &library) {
      return imports.contains(library) || imports.contains(library + ".dll");
    });
    if (open.size() != 1)
      return;
    for (const std::string &symbol : undefined)
      wanted[open.front()].emplace_back(symbol, undecorated(symbol));
  }

  void link(const std::vector<std::string> &arguments) const {
    std::vector<const char *> pointers;
    for (const std::string &argument : arguments)
      pointers.push_back(argument.c_str());
    std::string text;
    llvm::raw_string_ostream stream(text);
    if (lld::lldMain(pointers, stream, stream,
                     {{lld::Gnu, &lld::elf::link}, {lld::WinLink, &lld::coff::link}})
            .retCode == 0)
      return;
    if (text.find(folder.file("program")) != std::string::npos)
      fail("{}", trim(text)); // LLD names its output only when it cannot write it.
    for (size_t at = 0; (at = text.find(objectPath(), at)) != std::string::npos;
         at += source.path.size())
      text.replace(at, objectPath().size(), source.path);
    if (text.find("undefined symbol") != std::string::npos && source.masm)
      text += "name the library of each import, as in: --import user32:MessageBoxA";
    else if (text.find("undefined symbol") != std::string::npos)
      text += fmt::format("name the library of each import, as in: .import {}",
                          isPe ? "kernel32.dll, ExitProcess" : "libc.so.6, puts");
    throw AssemblyError(std::string(trim(text)));
  }

  bool hasShortAddresses() const {
    const std::shared_ptr<const Image> object = readObject();
    return std::ranges::any_of(object->sections, [](const formats::host::Section &section) {
      return std::ranges::count(section.relocations, "IMAGE_REL_AMD64_ADDR32",
                                &formats::host::Relocation::type) > 0;
    });
  }

  void linkPe(const std::string &entry) const {
    // On i386 the linker adds the underscore itself.
    bool lacksUnderscore = machine.name == "i386" && !entry.starts_with('_');
    if (lacksUnderscore && !source.masm)
      throw AssemblyError(
          fmt::format("{}: on 32-bit Windows, write the entry point as _{}", source.path, entry));
    std::vector<std::string> arguments{
        "lld-link",
        "/nodefaultlib",
        "/threads:1",
        "/timestamp:0",
        objectPath(),
        "/entry:" + entry.substr(machine.name == "i386" && !lacksUnderscore ? 1 : 0),
        "/out:" + folder.file("program"),
        source.windowed ? "/subsystem:windows,6.0" : "/subsystem:console,6.0"};
    if (machine.name == "i386")
      arguments.emplace_back("/safeseh:no");
    // The usual base lies above 4 GiB, and the linker would cut such addresses off in silence.
    if (hasShortAddresses())
      arguments.insert(arguments.end(), {"/base:0x400000", "/fixed", "/highentropyva:no"});
    if (lacksUnderscore)
      arguments.push_back(fmt::format("/alternatename:_{0}={0}", entry));
    for (const auto &[library, pairs] : wanted) {
      std::vector<llvm::object::COFFShortExport> exports;
      for (const auto &[symbol, name] : pairs)
        exports.push_back({.Name = symbol, .ExportAs = name});
      arguments.push_back(folder.file(fmt::format("import{}.lib", arguments.size())));
      std::string file = library.find('.') == std::string::npos ? library + ".dll" : library;
      if (llvm::Error error =
              writeImportLibrary(file, arguments.back(), exports, machine.coff, false))
        fail("{}: {}", library, llvm::toString(std::move(error)));
    }
    link(arguments);
  }

  /// The linker needs only a library's name and symbols, so an empty one stands in for each.
  void linkElf(const std::string &entry) const {
    std::vector<std::string> arguments{"ld.lld", "--threads=1",         "-e", entry, objectPath(),
                                       "-o",     folder.file("program")};
    if (!wanted.empty())
      arguments.push_back(fmt::format("--dynamic-linker={}", machine.interpreter));
    for (const auto &[library, pairs] : wanted) {
      ProgramSource standIn{library};
      for (const auto &[symbol, name] : pairs)
        standIn.text +=
            fmt::format(".globl \"{0}\"; .type \"{0}\", %function; \"{0}\": ret\n", name);
      assembleObject(standIn, triple, folder.file("import.o"));
      arguments.push_back(folder.file(fmt::format("import{}.so", arguments.size())));
      link({"ld.lld", "--threads=1", "-shared", "-soname", library, folder.file("import.o"), "-o",
            arguments.back()});
    }
    link(arguments);
  }

  ProgramSource source;
  MasmOutline masm;
  const Machine &machine;
  const TemporaryFolder &folder;
  bool isPe;
  Imports imports;
  std::string triple;
  /// For each library: the symbol as the source spells it, and the name that the library exports.
  std::map<std::string, std::vector<std::pair<std::string, std::string>>> wanted;
};

/// A few lines of .rept or .fill can ask for any amount of memory, disk and time.
class Allowance {
public:
  static constexpr uint64_t baseMebibytes = 250, memoryPerByte = 64, seconds = 10,
                            outputMebibytes = 64;

  Allowance() {
    limits.allowTime(std::chrono::seconds(seconds));
    limits.allowFileSize(outputMebibytes << 20);
  }

  void addSource(const std::string &path, uint64_t size) {
    bytes += seen.insert(path).second ? size * memoryPerByte : 0;
    limits.allowMemory(bytes);
  }

private:
  ResourceLimits limits;
  uint64_t bytes = baseMebibytes << 20;
  std::set<std::string> seen;
};

} // namespace

std::string assembleProgram(const ProgramSource &source, const Diagnostics &diagnostics) {
  TemporaryFolder folder;
  Builder builder = withContext(source.path, [&] { return Builder(source, folder); });
  constexpr char built = 'B', refused = 'R', failed = 'F';
  auto task = [&](size_t, const SendToParent &send) {
    Allowance allowance;
    allowance.addSource(source.path, source.text.size());
    try {
      send(built + builder.build([&](const std::string &path, uint64_t size) {
        allowance.addSource(path, size);
      }));
    } catch (const AssemblyError &error) {
      send(refused + std::string(error.what()));
    } catch (const Error &error) {
      send(failed + std::string(error.what()));
    }
  };
  ChildResult child = runChildTasks(1, 1, task).front();
  if (ranOutOfMemory(child))
    fail("{}: the assembler needs more memory than {} MiB and {} times the source's size",
         source.path, Allowance::baseMebibytes, Allowance::memoryPerByte);
  if (ranOutOfTime(child))
    fail("{}: the assembler timed out after {} seconds", source.path, Allowance::seconds);
  if (child.status.signal == SIGXFSZ)
    fail("{}: the program would be larger than {} MiB, or than 'ulimit -f' allows", source.path,
         Allowance::outputMebibytes);
  if (child.lastMessage.empty())
    fail("{}: the assembler {}", source.path, child.status.describe());
  std::string text = child.lastMessage.substr(1);
  if (child.lastMessage.front() == refused)
    throw AssemblyError(text);
  if (child.lastMessage.front() == failed)
    fail("{}", text);
  if (!text.empty())
    diagnostics.warn("{}", text);
  return std::string(readFile(folder.file("program")).text());
}

} // namespace kloupe::hostcode
