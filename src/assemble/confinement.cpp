#include "assemble/confinement.h"

#include "assemble/assembler.h"
#include "support/child_tasks.h"
#include "support/files.h"
#include "support/text.h"

#include <llvm/ADT/StringRef.h>
#include <llvm/Support/raw_ostream.h>

#include <csignal>
#include <ctime>

#include <sys/resource.h>

namespace kloupe::assemble {
namespace {

// Each rate is several times what the costliest sound source takes.
constexpr uint64_t baseMemory = uint64_t{48} << 20;
constexpr uint64_t memoryPerText = 96, memoryPerData = 8;
constexpr uint64_t baseNanoseconds = 700'000'000;
constexpr uint64_t nanosecondsPerText = 5000, nanosecondsPerData = 200;

/// The child's answer is a run of records: a tag, a size of 8 bytes, and so many bytes.
/// A lower tag is a Severity.
enum class Tag : uint8_t { Result = 16, SourceError, Error, OutOfMemory };

void addRecord(std::string &answer, Tag tag, std::string_view contents) {
  uint64_t size = contents.size();
  answer += static_cast<char>(tag);
  answer.append(reinterpret_cast<const char *>(&size), sizeof size).append(contents);
}

uint64_t softLimit(int resource) {
  rlimit limit{};
  getrlimit(resource, &limit);
  return limit.rlim_cur;
}

void setSoftLimit(int resource, uint64_t most) {
  rlimit limit{};
  getrlimit(resource, &limit);
  limit.rlim_cur = most;
  setrlimit(resource, &limit);
}

/// What counts against RLIMIT_DATA now. Nothing if the system does not say.
std::optional<uint64_t> dataInUse() {
  try {
    Bytes status = readFile("/proc/self/status");
    uint64_t kibibytes = 0;
    if (llvm::StringRef rest = llvm::StringRef(status.text()).split("VmData:").second.ltrim();
        !rest.consumeInteger(10, kibibytes))
      return kibibytes << 10;
    return std::nullopt;
  } catch (const Error &) {
    return std::nullopt;
  }
}

[[noreturn]] void failOnExcess(const std::string &path, std::string_view what) {
  fail("{}: assembling takes far more {} than a source of this size can need; does a macro, an "
       "expression or a count grow without end? (--no-limits lets it go on)",
       path, what);
}

[[noreturn]] void failOnEarlyEnd(const std::string &path, const ChildResult &child) {
  if (child.status.signal == SIGVTALRM)
    failOnExcess(path, "time");
  if (child.errors.find("LLVM ERROR: out of memory") != std::string::npos)
    failOnExcess(path, "memory");
  if (child.status.signal == SIGSEGV)
    fail("{}: the assembler crashed; is an expression nested thousands deep?", path);
  fail("{}: the assembler {}{}{}", path, child.status.describe(), child.errors.empty() ? "" : ": ",
       trim(child.errors));
}

} // namespace

Confinement::Confinement()
    : ownMemory(dataInUse().value_or(uint64_t{1} << 30)), memoryCeiling(softLimit(RLIMIT_DATA)),
      fileCeiling(softLimit(RLIMIT_FSIZE)) {
  sigevent event{};
  event.sigev_notify = SIGEV_SIGNAL;
  event.sigev_signo = SIGVTALRM;
  if (timer_create(CLOCK_PROCESS_CPUTIME_ID, &event, &timer) != 0)
    failWithErrno("cannot limit the assembler's time");
}

void Confinement::allow(uint64_t textBytes, uint64_t dataBytes) {
  if (lifted)
    return;
  allowedText = std::max(allowedText, textBytes);
  allowedData = std::max(allowedData, dataBytes);
  uint64_t memory = baseMemory + allowedText * memoryPerText + allowedData * memoryPerData;
  setSoftLimit(RLIMIT_DATA, std::min(ownMemory + memory, memoryCeiling));
  setSoftLimit(RLIMIT_FSIZE, std::min(memory, fileCeiling)); // The linker works through files.
  std::lldiv_t time =
      std::lldiv(static_cast<long long>(baseNanoseconds + allowedText * nanosecondsPerText +
                                        allowedData * nanosecondsPerData),
                 1'000'000'000);
  itimerspec deadline{.it_value = {time.quot, time.rem}};
  timer_settime(timer, TIMER_ABSTIME, &deadline, nullptr);
}

void Confinement::lift() {
  lifted = true;
  setSoftLimit(RLIMIT_DATA, memoryCeiling);
  setSoftLimit(RLIMIT_FSIZE, fileCeiling);
  itimerspec never{};
  timer_settime(timer, 0, &never, nullptr);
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
    } catch (const std::bad_alloc &) {
      answer.clear();
      addRecord(answer, Tag::OutOfMemory, {});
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
    case Tag::OutOfMemory:
      failOnExcess(path, "memory");
    }
    diagnostics.report(static_cast<Severity>(tag), std::string(contents.text()));
  }
}

} // namespace kloupe::assemble
