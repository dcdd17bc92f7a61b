#include "assemble/confinement.h"

#include "assemble/assembler.h"
#include "support/child_tasks.h"
#include "support/text.h"

#include <llvm/Support/raw_ostream.h>

#include <csignal>

namespace kloupe::assemble {
namespace {

// Each rate is several times what the costliest sound source takes.
constexpr uint64_t baseMemory = uint64_t{48} << 20;
constexpr uint64_t memoryPerText = 96, memoryPerData = 8;
constexpr uint64_t baseNanoseconds = 700'000'000;
constexpr uint64_t nanosecondsPerText = 5000, nanosecondsPerData = 200;

/// The child's answer is a run of records: a tag, a size of 8 bytes, and so many bytes.
/// A lower tag is a Severity.
enum class Tag : uint8_t { Result = 16, SourceError, Error };

void addRecord(std::string &answer, Tag tag, std::string_view contents) {
  uint64_t size = contents.size();
  answer += static_cast<char>(tag);
  answer.append(reinterpret_cast<const char *>(&size), sizeof size).append(contents);
}

[[noreturn]] void failOnExcess(const std::string &path, std::string_view what) {
  fail("{}: assembling takes far more {} than a source of this size can need; does a macro, an "
       "expression or a count grow without end? (--no-limits lets it go on)",
       path, what);
}

[[noreturn]] void failOnEarlyEnd(const std::string &path, const ChildResult &child) {
  if (ranOutOfTime(child))
    failOnExcess(path, "time");
  if (ranOutOfMemory(child))
    failOnExcess(path, "memory");
  if (child.status.signal == SIGXFSZ)
    fail("{}: the code object would be far larger than its source explains, or than 'ulimit -f' "
         "allows",
         path);
  if (child.status.signal == SIGSEGV)
    fail("{}: the assembler crashed; is an expression nested thousands deep?", path);
  fail("{}: the assembler {}{}{}", path, child.status.describe(), child.errors.empty() ? "" : ": ",
       trim(child.errors));
}

} // namespace

void Confinement::allow(uint64_t textBytes, uint64_t dataBytes) {
  if (!limits)
    return;
  allowedText = std::max(allowedText, textBytes);
  allowedData = std::max(allowedData, dataBytes);
  uint64_t memory = baseMemory + allowedText * memoryPerText + allowedData * memoryPerData;
  limits->allowMemory(memory);
  limits->allowFileSize(memory); // The linker works through files.
  limits->allowTime(std::chrono::nanoseconds(baseNanoseconds + allowedText * nanosecondsPerText +
                                             allowedData * nanosecondsPerData));
}

Bytes Confinement::run(const std::string &path, const Diagnostics &diagnostics, const Work &work) {
  auto task = [&](size_t, const SendToParent &send) {
    std::string answer;
    Diagnostics forwarded([&](Severity severity, const std::string &message) {
      addRecord(answer, static_cast<Tag>(severity), message);
    });
    Confinement confinement;
    try {
      Bytes result = work(confinement, forwarded);
      confinement.lift();
      addRecord(answer, Tag::Result, result.text());
    } catch (const SourceError &error) {
      addRecord(answer, Tag::SourceError, error.what());
    } catch (const Error &error) {
      addRecord(answer, Tag::Error, error.what());
    }
    llvm::outs().flush();
    send(answer);
  };
  ChildResult child = std::move(runChildTasks(1, 1, task).front());
  if (child.lastMessage.empty())
    failOnEarlyEnd(path, child);
  for (std::string_view line : splitLines(child.errors)) // What .print has written.
    diagnostics.note("{}: {}", path, line);

  Bytes answer = Bytes::own(std::move(child.lastMessage));
  for (uint64_t at = 0;;) {
    auto tag = static_cast<Tag>(answer.u8(at, "a tag"));
    Bytes contents = answer.slice(at + 9, answer.u64(at + 1, "a size"), "a record");
    at += 9 + contents.size();
    switch (tag) {
    case Tag::Result:
      return contents;
    case Tag::SourceError:
      throw SourceError(std::string(contents.text()));
    case Tag::Error:
      throw Error(std::string(contents.text()));
    }
    diagnostics.report(static_cast<Severity>(tag), std::string(contents.text()));
  }
}

} // namespace kloupe::assemble
