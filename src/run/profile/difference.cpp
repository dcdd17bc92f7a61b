#include "profile/difference.h"

#include "launch/file/node.h"
#include "profile/advice.h"
#include "profile/write.h"
#include "render/text_table.h"
#include "support/terminal.h"
#include "support/text.h"

#include <algorithm>
#include <charconv>
#include <deque>

namespace kloupe::profile {
namespace {

/// The counts that a changed line is listed with.
constexpr Count costs[] = {Count::GlobalSectors, Count::LocalPasses, Count::ContendedAtomics,
                           Count::DivergentBranches};

Counts countsOf(const launch::Node &node) {
  Counts counts;
  for (size_t index = 0; index < countNames.size(); ++index)
    if (const std::optional<launch::Node> value = node.find(std::string(countNames[index])))
      counts.values[index] = value->count();
  return counts;
}

double growthOf(uint64_t before, uint64_t after) {
  return (static_cast<double>(after) / static_cast<double>(before) - 1) * 100;
}

std::string percentOf(uint64_t before, uint64_t after) {
  return before == 0 ? "" : fmt::format("{:+.1f}%", growthOf(before, after));
}

} // namespace

bool Saved::isOne(std::string_view text) {
  const size_t first = text.find_first_not_of("\xef\xbb\xbf \t\r\n");
  return first != std::string_view::npos && text[first] == '{' &&
         text.find("\"global_sectors\"") != std::string_view::npos;
}

Saved Saved::parse(std::string_view text) {
  if (!isOne(plainText(text)) && text.find("\"profile\"") == std::string_view::npos)
    fail("this is no profile; `kloupe profile --json` writes one");
  const launch::Node root = launch::Node::parse(text, {});
  Saved saved;
  for (const launch::Node &kernel : root.require("kernels").items())
    saved.kernels.push_back({.kernel = kernel.require("name").text(), .counts = countsOf(kernel)});
  for (const launch::Node &line : root.require("lines").items())
    saved.lines.push_back(
        {line.require("kernel").text(),
         {line.require("file").text(), static_cast<unsigned>(line.require("line").count())},
         std::string(trim(line.require("text").text())),
         countsOf(line)});
  return saved;
}

std::vector<Limit> Limit::parse(std::string_view list) {
  std::vector<Limit> limits;
  for (const std::string_view item : split(list, ',')) {
    const std::string_view name = trim(item.substr(0, item.find('=')));
    double percent = 0;
    if (const size_t equals = item.find('='); equals != std::string_view::npos) {
      std::string_view number = trim(item.substr(equals + 1));
      number.remove_suffix(number.ends_with('%') ? 1 : 0);
      const auto [end, error] = std::from_chars(number.begin(), number.end(), percent);
      if (error != std::errc() || end != number.end() || !(percent >= 0))
        fail("'{}' is no percentage", number);
    }
    const size_t known = limits.size();
    for (size_t index = 0; index < countNames.size(); ++index)
      if (name == "any" || name == countNames[index])
        limits.push_back({index, percent});
    if (limits.size() == known)
      fail("there is no count '{}'; there are any, {}", name,
           join(std::vector<std::string>(countNames.begin(), countNames.end()), ", "));
  }
  return limits;
}

std::vector<std::tuple<size_t, uint64_t, uint64_t>> Difference::Change::counts() const {
  std::vector<std::tuple<size_t, uint64_t, uint64_t>> list;
  for (size_t index = 0; index < countNames.size(); ++index) {
    const uint64_t old = before ? before->counts.values[index] : 0;
    const uint64_t now = after ? after->counts.values[index] : 0;
    if (old != now)
      list.emplace_back(index, old, now);
  }
  return list;
}

std::vector<Difference::Change> Difference::changesOf(std::span<const Saved::Part> before,
                                                      std::span<const Saved::Part> after,
                                                      bool byName) {
  // A line whose text is not known has only its number.
  const auto keyOf = [&](const Saved::Part &part) {
    return std::tuple(byName ? part.kernel : "", part.text,
                      part.text.empty() ? part.where.line : 0);
  };
  std::map<decltype(keyOf(before.front())), std::deque<const Saved::Part *>> waiting;
  for (const Saved::Part &part : before)
    waiting[keyOf(part)].push_back(&part);
  std::vector<Change> changes;
  std::set<const Saved::Part *> paired;
  for (const Saved::Part &part : after) {
    std::deque<const Saved::Part *> &partners = waiting[keyOf(part)];
    changes.push_back({partners.empty() ? nullptr : partners.front(), &part});
    if (!partners.empty()) {
      paired.insert(partners.front());
      partners.pop_front();
    }
  }
  for (const Saved::Part &part : before)
    if (!paired.contains(&part))
      changes.push_back({&part, nullptr});
  std::erase_if(changes, [](const Change &change) { return change.counts().empty(); });
  return changes;
}

Difference::Difference(const Saved &before, const Saved &after, std::span<const Limit> limits) {
  const bool byName = before.kernels.size() != 1 || after.kernels.size() != 1;
  kernels = changesOf(before.kernels, after.kernels, byName);
  lines = changesOf(before.lines, after.lines, byName);
  for (const Change &kernel : kernels)
    for (const auto &[index, old, now] : kernel.counts())
      for (const Limit &limit : limits)
        if (limit.count == index && now > old && (old == 0 || growthOf(old, now) > limit.percent))
          failures.push_back(fmt::format("{} of {} grew from {} to {}", countNames[index],
                                         kernel.latest().kernel, grouped(old), grouped(now)));
}

void Difference::writeText(Output &output) const {
  using render::TextTable;
  constexpr TextTable::Align right = TextTable::Align::Right;
  for (const Change &kernel : kernels) {
    TextTable table({{fmt::format("{} ({})", kernel.latest().kernel, kernel.status())},
                     {"old", right},
                     {"new", right},
                     {"change", right}});
    for (const auto &[index, old, now] : kernel.counts())
      table.addRow(
          {std::string(countNames[index]), grouped(old), grouped(now), percentOf(old, now)});
    table.writeText(output);
    output.write("\n");
  }
  TextTable table({{"line"}, {"count"}, {"old", right}, {"new", right}, {"source"}});
  for (const Change &line : lines)
    for (const auto &[index, old, now] : line.counts())
      if (std::ranges::count(costs, static_cast<Count>(index)) != 0)
        table.addRow({placeOf(line.latest().where), std::string(countNames[index]),
                      line.before ? grouped(old) : "-", line.after ? grouped(now) : "-",
                      line.latest().text});
  if (!table.empty())
    table.writeText(output);
  if (isSame())
    output.write("no differences in the counts\n");
  else if (kernels.empty() && table.empty())
    output.print("the totals are the same, and {} differ\n", counted(lines.size(), "line"));
}

void Difference::writeJson(render::Json &json) const {
  const auto write = [&](std::string_view name, const std::vector<Change> &changes) {
    json.array(name, [&] {
      for (const Change &change : changes)
        json.object([&] {
          json.field("kernel", change.latest().kernel);
          if (&changes == &lines) {
            json.field("file", change.latest().where.file);
            json.field("line", change.latest().where.line);
          }
          json.field("status", change.status());
          json.array("counts", [&] {
            for (const auto &count : change.counts())
              json.object([&] {
                json.field("name", countNames[std::get<0>(count)]);
                json.field("old", std::get<1>(count));
                json.field("new", std::get<2>(count));
              });
          });
        });
    });
  };
  write("kernels", kernels);
  write("lines", lines);
  json.list("failures", failures);
  json.field("same", isSame());
}

} // namespace kloupe::profile
