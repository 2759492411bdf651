#pragma once

#include "jobs/nuclei/steps.hpp"

namespace voxtide::nuclei_job {

/// How an object differs from a nucleus.
struct Looks {
  bool is_thin;
  bool is_ragged;
};
/// For each row of a table of `measure`. The diameter is in the unit of the table's spacing.
std::vector<Looks> looks_of(const Table& table, const Spacing& spacing, double diameter);

/// Drops the objects outside the limits from the table and the labels, and closes the gaps in the numbering.
/// With `heights`, faint objects that do not look like nuclei go too.
void apply_limits(Nuclei& found, const std::optional<Heights>& heights, const Context& context);

}  // namespace voxtide::nuclei_job
