#include "assemble/confinement.h"

#include "assemble/assembler.h"
#include "support/child_tasks.h"
#include "support/text.h"
#include "support/wire.h"

#include <llvm/Support/raw_ostream.h>

#include <csignal>

namespace kloupe::assemble {
namespace {

// Each rate is several times what the costliest sound source takes.
constexpr uint64_t baseMemory = uint64_t{48} << 20;
constexpr uint64_t memoryPerText = 96, memoryPerData = 8;
constexpr uint64_t baseNanoseconds = 700'000'000;
constexpr uint64_t nanosecondsPerText = 5000, nanosecondsPerData = 200;

enum class Ending : uint8_t { Result, SourceError, Error };

struct Message {
  Severity severity = Severity::Note;
  std::string text;
};
auto fields(Message &it) { return std::tie(it.severity, it.text); }

/// What the child sends.
struct Answer {
  std::vector<Message> messages;
  Ending ending = Ending::Result;
  std::string contents; ///< The result, or the error's text.
};
auto fields(Answer &it) { return std::tie(it.messages, it.ending, it.contents); }

[[noreturn]] void failOnEarlyEnd(const std::string &path, const ChildResult &child) {
  if (ranOutOfTime(child))
    fail("{}: assembling takes far more time than is usual for a source of this size, so it timed "
         "out (--no-limits lets it go on)",
         path);
  if (ranOutOfMemory(child))
    fail("{}: assembling takes far more memory than a source of this size can need; does a macro, "
         "an expression or a count grow without end? (--no-limits lets it go on)",
         path);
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
    Answer answer;
    Diagnostics forwarded([&](Severity severity, const std::string &message) {
      answer.messages.push_back({severity, message});
    });
    Confinement confinement;
    try {
      Bytes result = work(confinement, forwarded);
      confinement.lift();
      answer.contents = result.text();
    } catch (const SourceError &error) {
      answer.ending = Ending::SourceError;
      answer.contents = error.what();
    } catch (const Error &error) {
      answer.ending = Ending::Error;
      answer.contents = error.what();
    }
    llvm::outs().flush();
    send(wire::toBytes(answer));
  };
  ChildResult child = std::move(runChildTasks(1, 1, task).front());
  if (child.lastMessage.empty())
    failOnEarlyEnd(path, child);
  for (std::string_view line : splitLines(child.errors)) // What .print has written.
    diagnostics.note("{}: {}", path, line);

  auto answer = wire::fromBytes<Answer>(std::exchange(child.lastMessage, {}));
  for (const Message &message : answer.messages)
    diagnostics.report(message.severity, message.text);
  if (answer.ending == Ending::SourceError)
    throw SourceError(answer.contents);
  if (answer.ending == Ending::Error)
    throw Error(answer.contents);
  return Bytes::own(std::move(answer.contents));
}

} // namespace kloupe::assemble
