-- Sums up and prints timings.

local M = {}

function M.quantile(values, share)
  table.sort(values)
  return values[math.max(1, math.ceil(#values * share))]
end

function M.say(format, ...)
  io.write(format:format(...), "\n")
end

return M
