#include "tests/experiments/accuracy/svm.h"

#include <libsvm/svm.h>

#include <algorithm>
#include <limits>

namespace wayfix {
namespace {

std::vector<svm_node> Sparse(const std::vector<double>& values) {
  std::vector<svm_node> nodes;
  for (int i = 0; i < std::ssize(values); ++i) {
    if (values[i] != 0) nodes.push_back({.index = i + 1, .value = values[i]});
  }
  nodes.push_back({.index = -1});
  return nodes;
}

}  // namespace

std::vector<int> ClassifyBySvm(std::span<const std::vector<double>> examples,
                               std::span<const int> classes,
                               std::span<const std::vector<double>> queries, SvmKernel kernel) {
  svm_set_print_string_function([](const char* /*progress*/) {});
  const svm_parameter parameters{.svm_type = C_SVC,
                                 .kernel_type = kernel == SvmKernel::kLinear ? LINEAR : RBF,
                                 .gamma = 1.0 / examples.front().size(),
                                 .cache_size = 100,
                                 .eps = 1e-3,
                                 .C = 1,
                                 .shrinking = 1};
  std::vector<std::vector<svm_node>> nodes(examples.size());
  std::vector<svm_node*> rows(examples.size());
  for (std::size_t i = 0; i < examples.size(); ++i) {
    nodes[i] = Sparse(examples[i]);
    rows[i] = nodes[i].data();
  }
  std::vector<int> answers(queries.size());
  std::vector<double> best(queries.size(), std::numeric_limits<double>::lowest());
  for (int one = 0; one <= std::ranges::max(classes); ++one) {
    // With labels of +1 and -1, LIBSVM's responses are positive for the first.
    std::vector<double> labels(classes.size());
    std::ranges::transform(classes, labels.begin(), [&](int of) { return of == one ? 1 : -1; });
    const svm_problem problem{static_cast<int>(rows.size()), labels.data(), rows.data()};
    svm_model* model = svm_train(&problem, &parameters);
    for (std::size_t i = 0; i < queries.size(); ++i) {
      double response = 0;
      svm_predict_values(model, Sparse(queries[i]).data(), &response);
      if (response > best[i]) answers[i] = one;
      best[i] = std::max(best[i], response);
    }
    svm_free_and_destroy_model(&model);
  }
  return answers;
}

}  // namespace wayfix
