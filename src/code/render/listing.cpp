// Up to gfx942, the start of an instruction can be told from the words around it. So a long listing
// of such code is made in pieces on several threads, and written in order.
#include "render/listing.h"

#include "isa/gcn/reader.h"
#include "render/listing_text.h"

#include <deque>
#include <future>

namespace kloupe::render {
namespace {

/// Of code in one job, whose text is some fifteen times as long.
constexpr uint64_t jobBytes = uint64_t{64} << 10;
constexpr unsigned mostWorkers = 4;

/// Makes the text of one job after another, and holds it and its messages until they are due.
class Worker {
public:
  Worker(const model::Module &module, ListingOptions chosen)
      : options(withOwnMessages(std::move(chosen))), decoder(makeListingDecoder(module, options)),
        listing(nullptr, module, decoder.get(), options) {}

  void start(std::vector<Piece> job) {
    done = std::async(std::launch::async, [this, pieces = std::move(job)] {
      for (const Piece &piece : pieces)
        listing.write(piece);
    });
  }

  void finish(Output &output, const Diagnostics &diagnostics) {
    if (done.valid())
      done.get();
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
  std::future<void> done; ///< Last, so that it is waited for before the rest is destroyed.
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

void writeInParallel(Output &output, const model::Module &module, isa::Decoder &decoder,
                     const ListingOptions &options) {
  std::unique_ptr<isa::gcn::Reader> reader = isa::gcn::makeReader(module.arch, 0);
  // Each of LLVM's decoders has a cache to fill, so there are no more of them than can run.
  const unsigned workerCount =
      isa::gcn::generationOf(module.arch) <= 7
          ? mostWorkers
          : std::clamp(std::thread::hardware_concurrency(), 1U, mostWorkers);
  std::deque<Worker> workers;
  for (unsigned i = 0; i < workerCount; ++i)
    workers.emplace_back(module, options);
  std::vector<Piece> job;
  uint64_t bytes = 0;
  size_t started = 0;
  auto startJob = [&] {
    Worker &worker = workers[started++ % workerCount];
    worker.finish(output, options.diagnostics);
    worker.start(std::exchange(job, {}));
    bytes = 0;
  };

  for (size_t number = 0; number < module.functions.size(); ++number) {
    const model::Function &function = module.functions[number];
    Piece piece{.function = &function, .number = number, .end = 0};
    if (function.code.size() > jobBytes)
      piece.labels = std::make_shared<Labels>(decoder, module, function, number, options.syntax);
    do {
      piece.begin = piece.end;
      piece.end = nextCut(*reader, function.code.span(), piece.begin + jobBytes);
      job.push_back(piece);
      if ((bytes += piece.end - piece.begin) >= jobBytes)
        startJob();
    } while (piece.end < function.code.size());
  }
  startJob();
  for (unsigned i = 0; i < workerCount; ++i)
    workers[started++ % workerCount].finish(output, options.diagnostics);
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
    return writeInParallel(output, module, *decoder, options);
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
