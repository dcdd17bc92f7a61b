// Up to gfx942, the start of an instruction can be told from the words around it. So a long listing
// of such code is made in pieces on several threads, and written in order.
#include "render/listing.h"

#include "isa/gcn/reader.h"
#include "render/listing_text.h"

#include <atomic>
#include <future>

namespace kloupe::render {
namespace {

/// Of code in one job, whose text is some fifteen times as long.
constexpr uint64_t jobBytes = uint64_t{64} << 10;
constexpr unsigned mostWorkers = 4;

using Job = std::vector<Piece>;

/// Makes the text of one job after another, and holds it and its messages until they are due.
class Worker {
public:
  Worker(const model::Module &module, ListingOptions chosen)
      : options(withOwnMessages(std::move(chosen))), decoder(makeListingDecoder(module, options)),
        listing(nullptr, module, decoder.get(), options) {}

  void make(const Job &job) {
    for (const Piece &piece : job)
      listing.write(piece);
  }

  void deliver(Output &output, const Diagnostics &diagnostics) {
    listing.flush(output);
    for (const auto &[severity, message] : std::exchange(messages, {}))
      diagnostics.report(severity, message);
  }

private:
  ListingOptions withOwnMessages(ListingOptions chosen) {
    chosen.diagnostics = Diagnostics([this](Severity severity, const std::string &message) {
      messages.emplace_back(severity, message);
    });
    return chosen;
  }

  std::vector<std::pair<Severity, std::string>> messages;
  ListingOptions options;
  std::unique_ptr<isa::Decoder> decoder;
  TextListing listing;
};

/// The first offset from `at` on that surely starts an instruction, or else the end of the code.
/// An instruction has at most two words, so one starts after any word that cannot begin a pair.
/// That word must not be zero, which at the end of a piece might pass for padding.
uint64_t nextCut(isa::gcn::Reader &reader, isa::gcn::Code code, uint64_t at) {
  for (; at + 4 < code.size(); at += 4) {
    isa::gcn::Code before = code.subspan(at - 4);
    bool hasZero = isa::gcn::leading<uint32_t>(before) == 0 ||
                   isa::gcn::leading<uint32_t>(code.subspan(at)) == 0;
    if (!hasZero && reader.step(before).size == 4)
      return at;
  }
  return code.size();
}

std::vector<Job> cutIntoJobs(const model::Module &module, isa::Decoder &decoder,
                             isa::Syntax syntax) {
  std::unique_ptr<isa::gcn::Reader> reader = isa::gcn::makeReader(module.arch, 0);
  std::vector<Job> jobs(1);
  uint64_t bytes = 0;
  for (size_t number = 0; number < module.functions.size(); ++number) {
    const model::Function &function = module.functions[number];
    Piece piece{.function = &function, .number = number, .end = 0};
    if (function.code.size() > jobBytes)
      piece.labels = std::make_shared<Labels>(decoder, module, function, number, syntax);
    do {
      piece.begin = piece.end;
      piece.end = nextCut(*reader, function.code.span(), piece.begin + jobBytes);
      jobs.back().push_back(piece);
      if ((bytes += piece.end - piece.begin) >= jobBytes) {
        jobs.emplace_back();
        bytes = 0;
      }
    } while (piece.end < function.code.size());
  }
  return jobs;
}

void writeInParallel(Output &output, const model::Module &module, std::span<const Job> jobs,
                     const ListingOptions &options) {
  constexpr size_t failed = SIZE_MAX;
  std::atomic<size_t> next = 0, due = 0;
  auto work = [&] {
    try {
      Worker worker(module, options);
      for (size_t number = next++; number < jobs.size(); number = next++) {
        worker.make(jobs[number]);
        for (size_t now = due; now != number; now = due) {
          if (now == failed)
            return;
          due.wait(now);
        }
        worker.deliver(output, options.diagnostics);
        size_t unlessFailed = number;
        due.compare_exchange_strong(unlessFailed, number + 1);
        due.notify_all();
      }
    } catch (...) {
      due = failed;
      due.notify_all();
      throw;
    }
  };
  std::vector<std::future<void>> others;
  while (others.size() + 1 < std::min(std::thread::hardware_concurrency(), mostWorkers))
    others.push_back(std::async(std::launch::async, work));
  work();
  for (std::future<void> &other : others)
    other.get();
}

bool gainsFromThreads(const model::Module &module, const ListingOptions &options) {
  uint64_t bytes = 0;
  for (const model::Function &function : module.functions)
    bytes += function.code.size();
  return module.isa == model::Isa::Amdgcn && isa::gcn::generationOf(module.arch) <= 9 &&
         !module.arch.starts_with("gfx95") && !options.source && bytes > 2 * mostWorkers * jobBytes;
}

} // namespace

std::unique_ptr<isa::Decoder> makeListingDecoder(const model::Module &module,
                                                 const ListingOptions &options) {
  return isa::makeDecoder(
      module, {.syntax = options.syntax, .effects = false, .diagnostics = options.diagnostics});
}

void writeListing(Output &output, const model::Module &module, isa::Decoder *decoder,
                  const ListingOptions &options) {
  TextListing listing(&output, module, decoder, options);
  listing.writeTitle();
  if (decoder && gainsFromThreads(module, options)) {
    listing.flush(output);
    return writeInParallel(output, module, cutIntoJobs(module, *decoder, options.syntax), options);
  }
  for (size_t number = 0; number < module.functions.size(); ++number)
    listing.write({.function = &module.functions[number], .number = number});
  listing.flush(output);
}

void writeListing(Output &output, const model::Module &module, const model::Function &function,
                  const ListingOptions &options) {
  std::unique_ptr<isa::Decoder> decoder = makeListingDecoder(module, options);
  TextListing listing(&output, module, decoder.get(), options);
  listing.writeTitle();
  listing.write({.function = &function});
  listing.flush(output);
}

} // namespace kloupe::render
