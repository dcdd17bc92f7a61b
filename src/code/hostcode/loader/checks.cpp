#include "hostcode/loader/checks.h"

#include "formats/host/script.h"
#include "hostcode/loader/rules.h"
#include "support/error.h"
#include "support/process.h"

#include <llvm/Support/FileSystem.h>

namespace kloupe::hostcode {
namespace {

/// More than this are repeats of one fault.
constexpr size_t mostProblems = 100;

std::string sentence(const Field &field, std::string_view why, std::string_view fix,
                     std::string_view owner) {
  std::string value =
      field.value < 10 ? std::to_string(field.value) : fmt::format("{:#x}", field.value);
  return fmt::format("{}{}{} is {}, but {}; {}", field.name, owner.empty() ? "" : " of ", owner,
                     value, why, fix);
}

void checkScript(const Bytes &file, Verdict &verdict) {
  formats::host::ScriptLine line = formats::host::readScriptLine(file);
  auto reject = [&](const char *kind, std::string reason) {
    verdict.problems.push_back({kind, "", 0, std::move(reason)});
  };
  if (line.byteOrderMark)
    reject("script-line", "a byte-order mark hides #! from the kernel; save the file without one");
  if (line.carriageReturn)
    reject("script-line", "the #! line ends in CRLF, and the kernel keeps the CR as part of its "
                          "last word; save the file with LF line ends");
  bool searches =
      line.interpreter.ends_with("/env") && !line.argument.empty() && line.argument[0] != '-';
  if (std::string why = whyNotRunnable(line.interpreter); !why.empty())
    reject("missing-interpreter", fmt::format("the #! line names '{}', which {}; install it, or "
                                              "name another",
                                              line.interpreter, why));
  else if (searches && !findProgram(line.argument))
    reject("missing-interpreter",
           fmt::format("env is asked for '{}', which is not on PATH; {}", line.argument,
                       line.argument.find(' ') == std::string::npos
                           ? "install it, or name another"
                           : "the kernel passes the rest of the line as one word, so use env -S"));
}

} // namespace

void Verdict::reject(std::string_view kind, const Field &field, std::string_view why,
                     std::string_view fix, std::string_view owner) {
  if (problems.size() == mostProblems)
    fail("there are more than {} problems", mostProblems);
  problems.push_back({std::string(kind), "", field.offset, sentence(field, why, fix, owner)});
}

void Verdict::warn(const Field &field, std::string_view why, std::string_view fix,
                   std::string_view owner) const {
  diagnostics.warn("{}", sentence(field, why, fix, owner));
}

std::string whyNotRunnable(const std::string &path) {
  if (!llvm::sys::fs::exists(path))
    return "does not exist on this machine";
  return llvm::sys::fs::can_execute(path) ? "" : "is not an executable file";
}

std::vector<model::Problem> checkLoadable(const formats::Node &node,
                                          const Diagnostics &diagnostics) {
  if (!node.format || !node.bytes)
    return {};
  Verdict verdict{diagnostics};
  try {
    if (node.format->name == "pe")
      checkPe(*node.bytes, node.path, verdict);
    else if (node.format->name == "elf")
      checkElf(*node.bytes, verdict);
    else if (node.format->name == "script")
      checkScript(*node.bytes, verdict);
  } catch (const Error &error) {
    verdict.problems.push_back({"unloadable", "", std::nullopt,
                                fmt::format("the loader's checks stop here: {}", error.what())});
  }
  return verdict.problems;
}

} // namespace kloupe::hostcode
