#include "cli/bench_engine.h"

#include "assemble/assembler.h"
#include "assemble/runnable.h"
#include "cli/checking.h"
#include "cli/compiling/source_input.h"
#include "cli/messages.h"
#include "driver/compare.h"
#include "driver/variant.h"
#include "front/amd/amd.h"
#include "launch/file/find.h"
#include "launch/launch_file.h"
#include "render/json.h"
#include "support/terminal.h"
#include "support/text.h"

#include <filesystem>

namespace kloupe::cli {
namespace {

using launch::Launch;

Launch withBinary(Launch launch, const std::string &name, const Bytes &bytes,
                  const std::string &arch) {
  launch.program = std::make_shared<const launch::Program>(launch::Program{
      .binary = {bytes.span().begin(), bytes.span().end()}, .binaryName = name, .arch = arch});
  return launch;
}

/// Assembly that does not say how its kernel starts takes the place of the baseline's code.
std::optional<Launch> variantOf(const Launch &baseline, const std::string &against) {
  if (launch::looksLikeLaunchFile(against)) {
    Launch other = launch::readLaunchFile(against);
    const bool isAmd =
        other.program->units.empty() && engine::holdsAmdCode(Bytes::own(other.program->binary));
    return isAmd ? std::optional(std::move(other)) : std::nullopt;
  }
  const Bytes contents = readFile(against), original = Bytes::own(baseline.program->binary);
  if (!engine::holdsAmdCode(contents))
    return std::nullopt;
  const std::string &arch = baseline.program->arch;
  std::optional<Bytes> patched;
  if (baseline.program->units.empty())
    patched = assemble::assembleInPlace(against, contents, arch, original);
  return withBinary(baseline, against, patched.value_or(contents), arch);
}

struct Side {
  Side(const Launch &given, const engine::RunOptions &options) : launch(given) {
    engine::Program program(launch.program);
    result = program.run(launch, options);
    if (const auto before = engine::amdWorkOf(program.frontEnd(), program.kernel(launch.kernel))) {
      // Once more, so that it surely runs once.
      Launch again = given;
      engine::RunOptions plain = options;
      plain.checks = engine::Checks::parse("none");
      plain.threads = 1;
      if (std::ranges::none_of(result.findings, endsWave))
        program.run(again, plain);
      work = engine::amdWorkOf(program.frontEnd(), program.kernel(launch.kernel));
      work->instructions -= work->instructions > before->instructions ? before->instructions : 0;
    }
  }

  static bool endsWave(const findings::Finding &finding) {
    return finding.kind == findings::FindingKind::IllegalInstruction;
  }

  Launch launch;
  engine::Result result;
  std::optional<engine::AmdWork> work;
};

/// That of what `kloupe build` makes of the source, if it is one file.
std::optional<engine::AmdWork> workOfSource(const Launch &baseline, const std::string &arch,
                                            const engine::RunOptions &options) {
  const std::vector<launch::Unit> &units = baseline.program->units;
  if (units.size() != 1 || units[0].sources.size() != 1 || !units[0].headers.empty())
    return std::nullopt;
  const launch::SourceFile &source = units[0].sources[0];
  const std::filesystem::path here = std::filesystem::current_path();
  std::filesystem::current_path(units[0].directory);
  const model::Part built = compileIfSource(model::Part::of(source.name, Bytes::own(source.text)),
                                            arch, units[0].options, false);
  std::filesystem::current_path(here);
  try {
    return Side(withBinary(baseline, source.name, built.load(), arch), options).work;
  } catch (const Error &error) {
    messages().warn("the baseline's instructions are not counted: {}", error.what());
    return std::nullopt;
  }
}

struct Comparison {
  std::vector<driver::Difference> differences;
  std::vector<findings::Finding> findings; ///< The variant's.
  std::string arch;
  std::optional<uint64_t> baseline;
  uint64_t variant = 0;

  bool agree() const { return driver::agree(differences); }
  std::optional<double> ratio() const {
    return baseline ? std::optional(static_cast<double>(variant) / static_cast<double>(*baseline))
                    : std::nullopt;
  }
};

void writeJson(Output &output, const Comparison &comparison) {
  render::Json::document(output, [&](render::Json &document) {
    document.field("device", "engine");
    document.field("arch", comparison.arch);
    document.field("outputs_agree", comparison.agree());
    document.array("differences", [&] {
      for (const driver::Difference &difference : comparison.differences)
        document.object([&] {
          document.field("argument", difference.argument);
          document.field("address", difference.argument
                                        ? std::nullopt
                                        : std::optional(fmt::format("{:#x}", difference.address)));
          document.field("type", nameOf(difference.element));
          document.field("elements", difference.elements);
          document.field("count", difference.count);
          document.field("mismatches", difference.mismatches);
          document.field("first", difference.first);
          document.field("expected", difference.expected);
          document.field("actual", difference.actual);
          document.field("max_ulps", difference.mostUlps);
        });
    });
    findings::writeJson(document, comparison.findings);
    document.field("baseline_instructions", comparison.baseline);
    document.field("variant_instructions", comparison.variant);
    document.field("instruction_ratio", comparison.ratio());
  });
}

void writeText(Output &output, const Comparison &comparison, const BenchArguments &given) {
  std::string text = fmt::format("in the engine, as {}\n", comparison.arch);
  for (const driver::Difference &difference : comparison.differences)
    text += difference.describe("baseline", "variant") + "\n";
  text += comparison.agree() ? "the outputs agree\n"
                             : "the outputs differ; --ulps allows for rounding\n";
  if (comparison.baseline)
    text +=
        fmt::format("baseline  {:>12} wave instructions  {}\n", *comparison.baseline, given.path);
  text +=
      fmt::format("variant   {:>12} wave instructions  {}\n", comparison.variant, given.against);
  if (const std::optional<double> ratio = comparison.ratio())
    text += fmt::format(
        "the variant executes {:.3f} times as many; only a device can tell its time\n", *ratio);
  for (const findings::Finding &finding : comparison.findings)
    output.write(findings::asText(finding, output.colour()) + "\n");
  output.write(printableLines(text));
}

std::optional<int> compare(const BenchArguments &given) {
  const Launch baseline = driver::withOptions(launch::readLaunchFile(given.path), given.options);
  const std::optional<Launch> variant = variantOf(baseline, given.against);
  if (!variant)
    return std::nullopt;
  if (given.rounds)
    messages().warn("--rounds has no effect without a device");
  constexpr double defaultSeconds = 600;
  Checking checking;
  checking.timeout = given.seconds.value_or(defaultSeconds);
  const engine::RunOptions options = checking.runOptionsForFile(given.path);
  auto run = [&](const Launch &launch, const std::string &name) {
    Side side(launch, options);
    if (side.result.outcome != engine::Outcome::Finished)
      fail("{} has not ended after {} s; --seconds allows more", name, *checking.timeout);
    return side;
  };
  const Side first = run(baseline, given.path), second = run(*variant, given.against);
  if (!first.result.findings.empty())
    messages().warn("the baseline has {}; `kloupe run` shows them",
                    counted(first.result.findings.size(), "finding"));
  const std::optional<engine::AmdWork> work =
      first.work ? first.work : workOfSource(baseline, second.work->arch, options);
  const Comparison comparison{driver::compareLaunches(second.launch, first.launch,
                                                      given.ulps.value_or(driver::defaultUlps)),
                              second.result.findings, second.work->arch,
                              work ? std::optional(work->instructions) : std::nullopt,
                              second.work->instructions};
  Output output(given.output);
  given.json ? writeJson(output, comparison) : writeText(output, comparison, given);
  output.commit();
  return comparison.agree() && comparison.findings.empty() ? status::ok : status::found;
}

int reportBuildFailure(const Error &failure) {
  std::fputs((printableLines(trim(failure.what())) + "\n").c_str(), stderr);
  return status::found;
}

} // namespace

std::optional<int> benchInEngine(const BenchArguments &given) {
  if (given.device || given.against.starts_with('-'))
    return std::nullopt;
  try {
    return compare(given);
  } catch (const engine::BuildFailure &failure) {
    return reportBuildFailure(failure);
  } catch (const assemble::SourceError &failure) {
    return reportBuildFailure(failure);
  }
}

} // namespace kloupe::cli
