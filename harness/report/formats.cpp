#include "harness/report/formats.h"

#include <array>

namespace perfrig::harness {

std::span<const ReportFormat> report_formats() {
  static const std::array formats{PERFRIG_REPORT_FORMATS};
  return formats;
}

}  // namespace perfrig::harness
