// The checks of this folder's C++ programs, which use nothing that may change.

#ifndef UNIFIED_API_TESTS_COMPAT_0_1_0_EXPECT_H_
#define UNIFIED_API_TESTS_COMPAT_0_1_0_EXPECT_H_

#include <cmath>
#include <cstdlib>
#include <iostream>
#include <vector>

#include "unified_api/unified_api.h"

inline void Expect(bool holds, int line = __builtin_LINE()) {
  if (holds) return;
  std::cerr << "the check in line " << line << " fails\n";
  std::abort();
}

// Compares the elements in order, to five digits.
inline void ExpectValues(const unified::Tensor& tensor,
                         const std::vector<double>& wanted,
                         int line = __builtin_LINE()) {
  const std::vector<double> values =
      Cast(tensor, unified::kDouble).ToVector<double>();
  bool same = values.size() == wanted.size();
  for (size_t i = 0; same && i < values.size(); ++i) {
    same = std::abs(values[i] - wanted[i]) <= 1e-5 * (1 + std::abs(wanted[i]));
  }
  if (!same) std::cerr << "got " << tensor << '\n';
  Expect(same, line);
}

#endif  // UNIFIED_API_TESTS_COMPAT_0_1_0_EXPECT_H_
