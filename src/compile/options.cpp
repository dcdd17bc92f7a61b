#include "compile/options.h"

#include "support/option_text.h"
#include "support/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>

namespace kloupe::compile {
namespace {

enum class Form : uint8_t {
  Flag,     ///< -g
  Prefix,   ///< -Wshadow
  Joined,   ///< -Idir or -I dir
  Valued,   ///< -name=value or -name value
  Optional, ///< -name or -name=value
};

/// One use of an option.
struct Use {
  Options &options;
  std::string name;
  std::string value;

  void reject(std::string_view expected) const {
    options.diagnostics.push_back(Diagnostic::plain(
        Severity::Error, fmt::format("option '{}' takes {}, not '{}'", name, expected, value)));
  }
  void noEffect(std::string_view reason) const {
    options.diagnostics.push_back(Diagnostic::plain(
        Severity::Note, fmt::format("option '{}' has no effect: {}", name, reason)));
  }
  std::optional<unsigned> number(unsigned limit) const {
    unsigned result = 0;
    const auto [end, error] = std::from_chars(value.data(), value.data() + value.size(), result);
    if (error == std::errc() && end == value.data() + value.size() && result <= limit)
      return result;
    reject(fmt::format("a number from 0 to {}", limit));
    return std::nullopt;
  }
};

struct Rule {
  std::string_view name;
  Form form;
  void (*apply)(const Use &);
};

void forward(const Use &use) { use.options.clangArguments.push_back(use.name + use.value); }

template <auto member, auto value> void set(const Use &use) { use.options.*member = value; }

/// Clang's front end has another name for what its command takes.
void forwardAs(const Use &use, std::initializer_list<std::string> words) {
  use.options.clangArguments.insert(use.options.clangArguments.end(), words);
}

void forwardValue(const Use &use) { forwardAs(use, {use.name + '=' + use.value}); }

/// -mcumode is "+cumode", and -mno-sram-ecc is "-sramecc".
void setAmdFeature(const Use &use) {
  const bool off = use.name.starts_with("-mno-");
  std::string feature = use.name.substr(off ? 5 : 2);
  std::erase(feature, '-');
  use.options.amdFeatures.push_back((off ? '-' : '+') + feature);
}

void setCodeObjectVersion(const Use &use) {
  if (use.value == "5" || use.value == "6")
    forwardValue(use);
  else
    use.reject("5 or 6");
}

void useFastMath(const Use &use) {
  use.options.approximateMath = use.options.denormalsAreZero = true;
  forwardAs(use, {"-freciprocal-math", "-fapprox-func"});
}

void forceInclude(const Use &use) {
  use.options.clangArguments.insert(use.options.clangArguments.end(), {use.name, use.value});
}

void setStandard(const Use &use) {
  struct Standard {
    std::string_view name;
    unsigned version;
  };
  static constexpr auto standards = std::to_array<Standard>({{"CL", 120},
                                                             {"CL1.0", 100},
                                                             {"CL1.1", 110},
                                                             {"CL1.2", 120},
                                                             {"CL2.0", 200},
                                                             {"CL3.0", 300},
                                                             {"CLC++", 200},
                                                             {"CLC++1.0", 200},
                                                             {"CLC++2021", 300}});
  std::string name = use.value;
  std::ranges::transform(name, name.begin(),
                         [](unsigned char c) { return static_cast<char>(std::toupper(c)); });
  const auto *found = std::ranges::find(standards, name, &Standard::name);
  if (found == standards.end()) {
    use.reject("CL1.0, CL1.1, CL1.2, CL2.0, CL3.0, CLC++1.0 or CLC++2021");
    return;
  }
  use.options.languageVersion = found->version;
  use.options.cplusplus = name.starts_with("CLC++");
}

void setAnyStandard(const Use &use) {
  if (use.value.starts_with("c++") || use.value.starts_with("gnu++"))
    use.options.cudaStandard = use.value;
  else
    setStandard(use);
}

void setOptimization(const Use &use) {
  constexpr unsigned highestOfAmd = 5;
  if (use.value.empty() || use.value == "s" || use.value == "z")
    use.options.optimization = 2;
  else if (const std::optional<unsigned> level = use.number(highestOfAmd))
    use.options.optimization = std::min(*level, 3U);
}

void setLanguage(const Use &use) {
  if (use.value == "clc++") {
    use.options.cplusplus = true;
    use.options.languageVersion = std::max(use.options.languageVersion, 200U);
  } else if (use.value == "cuda" || use.value == "cu") {
    use.options.cuda = true;
  } else if (use.value != "cl") {
    use.reject("cl, clc++ or cuda");
  }
}

void noAmdil(const Use &use) { use.noEffect("LLVM makes no AMD IL"); }
void linkerOnly(const Use &use) {
  use.noEffect("all sources are linked into one executable program");
}
void isDefault(const Use &use) { use.noEffect("kloupe compiles that way already"); }
void archChooses(const Use &use) { use.noEffect("--arch chooses the targets"); }
void vendorOnly(const Use &use) { use.noEffect("it tunes a vendor's own compiler"); }

constexpr auto rules = std::to_array<Rule>({
    // The OpenCL specification.
    {"-D", Form::Joined, forward},
    {"-I", Form::Joined,
     [](const Use &use) { use.options.includeDirectories.push_back(use.value); }},
    {"-w", Form::Flag, set<&Options::noWarnings, true>},
    {"-Werror", Form::Flag, set<&Options::warningsAreErrors, true>},
    {"-g", Form::Flag, set<&Options::debugInfo, true>},
    {"-cl-std", Form::Valued, setStandard},
    {"-cl-opt-disable", Form::Flag, set<&Options::optimization, 0U>},
    {"-cl-denorms-are-zero", Form::Flag, set<&Options::denormalsAreZero, true>},
    {"-cl-uniform-work-group-size", Form::Flag, set<&Options::uniformWorkGroupSize, true>},
    {"-cl-single-precision-constant", Form::Flag, forward},
    {"-cl-fp32-correctly-rounded-divide-sqrt", Form::Flag, forward},
    {"-cl-mad-enable", Form::Flag, forward},
    {"-cl-no-signed-zeros", Form::Flag, forward},
    {"-cl-no-signed-zeroes", Form::Flag,
     [](const Use &use) { use.options.clangArguments.emplace_back("-cl-no-signed-zeros"); }},
    {"-cl-unsafe-math-optimizations", Form::Flag, forward},
    {"-cl-finite-math-only", Form::Flag, forward},
    {"-cl-fast-relaxed-math", Form::Flag, forward},
    {"-cl-kernel-arg-info", Form::Flag, forward},
    {"-cl-strict-aliasing", Form::Flag,
     [](const Use &use) { use.noEffect("strict aliasing is always assumed"); }},
    {"-cl-no-subgroup-ifp", Form::Flag,
     [](const Use &use) {
       use.noEffect("the code never relies on sub-groups making independent progress");
     }},
    {"-create-library", Form::Flag, linkerOnly},
    {"-enable-link-options", Form::Flag, linkerOnly},
    // What drivers that are built on Clang also take.
    {"-U", Form::Joined, forward},
    {"-W", Form::Prefix, forward},
    {"-O", Form::Prefix, setOptimization},
    {"-x", Form::Joined, setLanguage},
    {"-include", Form::Valued, forceInclude},
    {"-cl-ext", Form::Valued, forwardValue},
    {"-std", Form::Valued, setAnyStandard},
    {"-Xclang", Form::Valued,
     [](const Use &use) { use.options.rawClangArguments.push_back(use.value); }},
    {"-mllvm", Form::Valued,
     [](const Use &use) { use.options.rawLlvmArguments.push_back(use.value); }},
    {"-isystem", Form::Joined, forward},
    {"-iquote", Form::Joined, forward},
    {"-gline-tables-only", Form::Flag, set<&Options::debugInfo, true>},
    {"-ffp-contract", Form::Valued, forwardValue},
    {"-fdenormal-fp-math", Form::Valued, forwardValue},
    {"-fmacro-backtrace-limit", Form::Valued, forwardValue},
    {"-ferror-limit", Form::Valued, [](const Use &use) { forwardAs(use, {use.name, use.value}); }},
    {"-fbracket-depth", Form::Valued,
     [](const Use &use) { forwardAs(use, {use.name, use.value}); }},
    {"-ffast-math", Form::Flag, [](const Use &use) { forwardAs(use, {"-cl-fast-relaxed-math"}); }},
    {"-fno-strict-aliasing", Form::Flag,
     [](const Use &use) { forwardAs(use, {"-relaxed-aliasing"}); }},
    {"-ffinite-math-only", Form::Flag, forward},
    {"-funsafe-math-optimizations", Form::Flag, forward},
    {"-fno-signed-zeros", Form::Flag, forward},
    {"-freciprocal-math", Form::Flag, forward},
    {"-fapprox-func", Form::Flag, forward},
    {"-funroll-loops", Form::Flag, forward},
    {"-fno-unroll-loops", Form::Flag, forward},
    {"-fno-inline", Form::Flag, forward},
    {"-fno-inline-functions", Form::Flag, forward},
    {"-fno-jump-tables", Form::Flag, forward},
    {"-fno-builtin", Form::Flag, forward},
    {"-fwrapv", Form::Flag, forward},
    {"-fgpu-flush-denormals-to-zero", Form::Flag, set<&Options::denormalsAreZero, true>},
    {"-fslp-vectorize", Form::Flag, set<&Options::vectorize, true>},
    {"-fno-slp-vectorize", Form::Flag, set<&Options::vectorize, false>},
    {"-fvectorize", Form::Flag, set<&Options::vectorize, true>},
    {"-fno-vectorize", Form::Flag, set<&Options::vectorize, false>},
    {"-fstrict-aliasing", Form::Flag, isDefault},
    {"-fno-fast-math", Form::Flag, isDefault},
    {"-fno-math-errno", Form::Flag, isDefault},
    {"-finline-functions", Form::Flag, isDefault},
    {"-fno-color-diagnostics", Form::Flag, isDefault},
    {"-fPIC", Form::Flag, isDefault},
    {"-m64", Form::Flag, isDefault},
    {"-mcpu", Form::Valued, archChooses},
    {"-march", Form::Valued, archChooses},
    // Intel.
    {"-s", Form::Valued, [](const Use &use) { use.options.sourcePath = use.value; }},
    {"-profiling", Form::Flag, vendorOnly},
    {"-cl-intel-", Form::Prefix,
     [](const Use &
            use) { vendorOnly({.options = use.options, .name = use.name + use.value, .value = {}}); }},
    // AMD.
    {"-save-temps", Form::Optional, [](const Use &use) { use.options.saveTemps = use.value; }},
    {"-save-temps-all", Form::Optional, [](const Use &use) { use.options.saveTemps = use.value; }},
    {"-fbin-source", Form::Flag, set<&Options::embedSource, true>},
    {"-fno-bin-source", Form::Flag, set<&Options::embedSource, false>},
    {"-fbin-llvmir", Form::Flag, set<&Options::embedLlvmIr, true>},
    {"-fno-bin-llvmir", Form::Flag, set<&Options::embedLlvmIr, false>},
    {"-fbin-amdil", Form::Flag, noAmdil},
    {"-fno-bin-amdil", Form::Flag, noAmdil},
    {"-fbin-exe", Form::Flag, set<&Options::executable, true>},
    {"-fno-bin-exe", Form::Flag, set<&Options::executable, false>},
    {"-mwavefrontsize64", Form::Flag, set<&Options::wave64, true>},
    {"-mno-wavefrontsize64", Form::Flag, set<&Options::wave64, false>},
    {"-mcumode", Form::Flag, setAmdFeature},
    {"-mno-cumode", Form::Flag, setAmdFeature},
    {"-mtgsplit", Form::Flag, setAmdFeature},
    {"-mno-tgsplit", Form::Flag, setAmdFeature},
    {"-mxnack", Form::Flag, setAmdFeature},
    {"-mno-xnack", Form::Flag, setAmdFeature},
    {"-msram-ecc", Form::Flag, setAmdFeature},
    {"-mno-sram-ecc", Form::Flag, setAmdFeature},
    {"-munsafe-fp-atomics", Form::Flag, forward},
    {"-mcode-object-version", Form::Valued, setCodeObjectVersion},
    {"-legacy", Form::Flag, vendorOnly},
    // NVIDIA.
    {"-cl-nv-maxrregcount", Form::Valued,
     [](const Use &use) { use.options.maxRegisters = use.number(255); }},
    {"-cl-nv-opt-level", Form::Valued,
     [](const Use &use) { use.options.ptxasLevel = use.number(4); }},
    {"-cl-nv-verbose", Form::Flag, set<&Options::ptxasVerbose, true>},
    {"-cl-nv-arch", Form::Valued, archChooses},
    {"-cl-nv-cstd", Form::Valued, setStandard},
    {"-cl-nv-allow-expensive-optimizations", Form::Optional, vendorOnly},
    {"-nv-line-info", Form::Flag, set<&Options::debugInfo, true>},
    // nvcc.
    {"-lineinfo", Form::Flag, set<&Options::debugInfo, true>},
    {"-maxrregcount", Form::Valued,
     [](const Use &use) { use.options.maxRegisters = use.number(255); }},
    {"--use_fast_math", Form::Flag, useFastMath},
    {"-use_fast_math", Form::Flag, useFastMath},
    {"-arch", Form::Valued, archChooses},
});

bool matches(const Rule &rule, std::string_view word) {
  if (!word.starts_with(rule.name))
    return false;
  if (word.size() == rule.name.size() || rule.form == Form::Prefix || rule.form == Form::Joined)
    return true;
  return rule.form != Form::Flag && word[rule.name.size()] == '=';
}

Diagnostic unknownOption(const std::string &word) {
  if (!word.starts_with('-')) {
    Diagnostic stray =
        Diagnostic::plain(Severity::Error, fmt::format("'{}' is not an option", word));
    stray.addNote("a path or macro with spaces needs quotes, as in -I \"my folder\"");
    return stray;
  }
  std::vector<std::string> names;
  for (const Rule &rule : rules)
    names.emplace_back(rule.name);
  std::string message = fmt::format("unknown option '{}'", word);
  if (const auto nearest = nearestSpelling(word.substr(0, word.find('=')), names))
    message += fmt::format("; did you mean '{}'?", *nearest);
  return Diagnostic::plain(Severity::Error, message);
}

} // namespace

std::optional<std::vector<std::string>> splitOptions(std::string_view text) {
  return splitOptionWords(text);
}

Options parseOptions(std::string_view text) { return parseOptions(text, {}); }

Options parseOptions(std::string_view text, std::span<const std::string> more) {
  Options options;
  std::optional<std::vector<std::string>> words = splitOptions(text);
  if (!words) {
    options.diagnostics.push_back(Diagnostic::plain(
        Severity::Error, fmt::format("a quote is not closed in the options: {}", text)));
    return options;
  }
  words->insert(words->end(), more.begin(), more.end());
  for (auto word = words->begin(); word != words->end(); ++word) {
    const auto *rule =
        std::ranges::find_if(rules, [&](const Rule &each) { return matches(each, *word); });
    if (rule == rules.end()) {
      if (!word->empty())
        options.diagnostics.push_back(unknownOption(*word));
      continue;
    }
    Use use{.options = options,
            .name = std::string(rule->name),
            .value = word->substr(rule->name.size())};
    if (use.value.empty() && (rule->form == Form::Joined || rule->form == Form::Valued)) {
      if (++word == words->end()) {
        options.diagnostics.push_back(Diagnostic::plain(
            Severity::Error, fmt::format("option '{}' needs a value", rule->name)));
        break;
      }
      use.value = *word;
      if (use.value.empty()) // -I "" comes from an application's empty variable.
        continue;
    } else if (rule->form == Form::Valued || rule->form == Form::Optional) {
      use.value.erase(0, 1);
    }
    rule->apply(use);
  }
  return options;
}

} // namespace kloupe::compile
