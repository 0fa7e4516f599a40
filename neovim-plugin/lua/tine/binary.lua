-- Finds the `tine` program, and builds it from the plugin's checkout.

local config = require("tine.config")
local report = require("tine.report")

local M = {}

local SHOWN_ERROR_LINES = 8
local install_root = vim.fs.joinpath(vim.fn.stdpath("data"), "tine")
local installed = vim.fs.joinpath(install_root, "bin", "tine")
local building = false

---@return string? path
---@return string? problem
function M.find()
  local chosen = config.get("binary")
  for _, name in ipairs(chosen and { vim.fs.normalize(chosen) } or { "tine", installed }) do
    if vim.fn.executable(name) == 1 then
      return vim.fn.exepath(name)
    end
  end
  if chosen then
    return nil, ("vim.g.tine.binary is %s, which is not a program. Correct it or remove it."):format(chosen)
  end
  return nil, "The tine program is not on the PATH. Run :Tine install to build it."
end

---@return string?
local function checkout()
  local this_file = vim.uv.fs_realpath(debug.getinfo(1, "S").source:sub(2))
  return this_file and vim.fs.root(this_file, "Cargo.lock")
end

---@param code integer
---@param output string
local function finished(code, output)
  building = false
  if code ~= 0 then
    local lines = vim.split(vim.trim(output), "\n")
    local tail = table.concat(lines, "\n", math.max(1, #lines - SHOWN_ERROR_LINES + 1))
    return report.error("cargo could not build tine. Fix this, then run :Tine install again:\n" .. tail)
  end
  local used, problem = M.find()
  if used ~= installed then
    return report.warn(("Built %s. %s"):format(installed, problem or (used .. " comes first and is still used.")))
  end
  report.notify("Tine is installed.")
  require("tine.pane").current():greet()
end

function M.install()
  local folder = checkout()
  if building then
    return report.notify("Tine is still being built.")
  elseif vim.fn.executable("cargo") == 0 then
    return report.error("Building tine needs cargo. Install Rust from https://rustup.rs, then run :Tine install again.")
  elseif not folder then
    return report.error("This plugin was copied out of Tine's repository. Install the whole one: :help tine-install.")
  end
  building = true
  report.notify("Building tine in the background. It takes a few minutes.")
  -- In the checkout, so that the toolchain and cargo settings of the user's project do not apply.
  local command = { "cargo", "install", "--locked", "--force", "--path", "server/tine", "--root", install_root }
  vim.system(command, { cwd = folder, text = true }, function(result)
    vim.schedule(function()
      finished(result.code + result.signal, result.stderr or "")
    end)
  end)
end

return M
