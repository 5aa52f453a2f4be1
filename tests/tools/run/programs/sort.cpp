// Sorts with Boost.Compute, and exits 1 if the result is not in order.
#define CL_TARGET_OPENCL_VERSION 120
#include <algorithm>
#include <boost/compute/algorithm/sort.hpp>
#include <boost/compute/container/vector.hpp>
#include <vector>

int main() {
  std::vector<int> numbers(100000);
  std::generate(numbers.begin(), numbers.end(), rand);
  boost::compute::vector<int> on_device(numbers.begin(), numbers.end());
  boost::compute::sort(on_device.begin(), on_device.end());
  boost::compute::copy(on_device.begin(), on_device.end(), numbers.begin());
  return !std::is_sorted(numbers.begin(), numbers.end());
}
