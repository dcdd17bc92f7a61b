#include "serve/filter.h"

#include "serve/kernel_names.h"
#include "support/text.h"

#include <algorithm>
#include <charconv>

namespace kloupe::serve {
namespace {

/// Zero if `text` is no number.
uint64_t parseNumber(std::string_view text) {
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? number : 0;
}

launch::Range parseRange(std::string_view text) {
  const size_t dash = text.find('-');
  const uint64_t first = parseNumber(text.substr(0, dash));
  uint64_t last = first;
  if (dash != std::string_view::npos)
    last = dash + 1 == text.size() ? Choice::never - 1 : parseNumber(text.substr(dash + 1));
  if (first == 0 || last < first || last == Choice::never)
    fail("--launch: '{}' is not N, FIRST-LAST or FIRST-; launches count from 1", text);
  return {first, last + 1};
}

} // namespace

Filter::Filter(std::vector<std::string> kernels, const std::vector<std::string> &launches)
    : patterns(std::move(kernels)) {
  for (const std::string &list : launches)
    for (const std::string_view item : split(list, ','))
      numbers.add(parseRange(trim(item)));
}

Choice Filter::choose(const Request &request, Action action) {
  constexpr size_t mostNames = 20;
  if (kernelsSeen.size() < mostNames)
    kernelsSeen.insert(namesOfKernel(request.kernel).back());
  if (!maySelect(request.kernel))
    return {};
  if (numbers.empty())
    return {action};
  const auto next =
      std::ranges::upper_bound(numbers.ranges(), request.number, {}, &launch::Range::end);
  if (next == numbers.ranges().end())
    return {};
  return next->begin <= request.number ? Choice{action, next->end}
                                       : Choice{Action::Pass, next->begin};
}

bool Filter::maySelect(const std::string &kernel) const {
  return patterns.empty() || std::ranges::any_of(patterns, [&](const std::string &pattern) {
           return std::ranges::any_of(namesOfKernel(kernel), [&](const std::string &name) {
             return matchesGlob(pattern, name);
           });
         });
}

std::string Filter::explainMiss(uint64_t launchCount) const {
  if (launchCount == 0)
    return "the application launched no kernel";
  return fmt::format("no launch was selected: the application made {}, of {}", launchCount,
                     join(std::vector(kernelsSeen.begin(), kernelsSeen.end()), ", "));
}

} // namespace kloupe::serve
