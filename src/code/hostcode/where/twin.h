// Lines for a program without debug information, from a rebuild with -g of it or of one object.
//
// A line is given only if the whole function is the same in both but for what a linker changes.
// Functions with equal code are told apart by name, or else by their neighbours; if that leaves a
// doubt in either direction, there is no line.
#pragma once

#include "hostcode/where/answer.h"
#include "hostcode/where/code_pattern.h"
#include "support/diagnostics.h"

#include <map>

namespace kloupe::hostcode {

class Twin {
public:
  /// The program and its decoder must outlive this.
  Twin(const formats::host::Image &original, isa::host::HostDecoder &originalDecoder,
       std::string file, Diagnostics reports);

  /// Gives each answer the twin's frames, or else a note that says why not and `failed`.
  /// An answer's symbol, where it has one, names the function that holds its fileAddress.
  void addLines(std::span<Answer *const> answers);

private:
  using Extent = formats::host::Extent;
  using Place = formats::host::Place;

  /// One of the twin's functions, laid over the program's code.
  struct Match {
    const Extent *function = nullptr;
    Place start;
    std::pair<unsigned, bool> support; ///< Neighbours that match too; the same address.
  };

  const CodePattern &patternOf(const Extent &function);
  bool fits(const Extent &function, const Extent &host, Place start, std::string &objection);
  Match weigh(const Extent &function, Place start);
  std::vector<Match> matchesAt(Place place, const std::vector<const Extent *> &candidates,
                               std::string &objection);
  const Extent *rivalOf(const Match &match, const std::string &name);
  std::vector<const Extent *> candidatesFor(Place place, const std::string &name);
  /// Fails with the reason if there is no certain match.
  Match find(Place place, const std::string &name);
  std::vector<std::vector<Frame>> framesOf(std::span<const Place> places);

  const formats::host::Image &program;
  isa::host::HostDecoder &programDecoder;
  std::string path;
  Diagnostics diagnostics;
  std::shared_ptr<const formats::host::Image> twin;
  std::unique_ptr<isa::host::HostDecoder> decoder;
  std::map<const Extent *, CodePattern> patterns;
  std::multimap<std::string, const Extent *> byName;
};

} // namespace kloupe::hostcode
