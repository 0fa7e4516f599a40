-- The user's options, from `vim.g.tine`.

---@alias tine.Layout "auto"|"split"|"below"|"float"|"tab"

---@class tine.Options
---@field binary? string
---@field layout? tine.Layout
---@field side? "left"|"right"
---@field width? number
---@field markdown? boolean
---@field code_actions? boolean
---@field review_keys? table<string, string|string[]|false>
---@field keys? table<string, string|string[]|false>

local M = {}

M.layouts = { "auto", "split", "below", "float", "tab" }

---@param values string[]
local function one_of(values)
  return function(value)
    return vim.list_contains(values, value)
  end
end

---@param name type
local function of_type(name)
  return function(value)
    return type(value) == name
  end
end

local function is_share(value)
  return type(value) == "number" and value > 0 and value < 1
end

local function is_key_table(value)
  return type(value) == "table"
    and vim.iter(pairs(value)):all(function(_, keys)
      return keys == false or vim.iter(type(keys) == "table" and keys or { keys }):all(of_type("string"))
    end)
end

local options = {
  binary = { valid = of_type("string"), expected = "a path" },
  layout = { default = "auto", valid = one_of(M.layouts), expected = '"auto", "split", "below", "float" or "tab"' },
  side = { default = "right", valid = one_of({ "left", "right" }), expected = '"left" or "right"' },
  width = { default = 0.4, valid = is_share, expected = "a number between 0 and 1" },
  markdown = { default = true, valid = of_type("boolean"), expected = "true or false" },
  code_actions = { default = true, valid = of_type("boolean"), expected = "true or false" },
  keys = { default = {}, valid = is_key_table, expected = "a table whose values are a key, a list of keys or false" },
}
options.review_keys = options.keys

---@return table
local function given()
  return type(vim.g.tine) == "table" and vim.g.tine or {}
end

---An option's value, or its default if it is unset or wrong.
---@param name string
---@return any
function M.get(name)
  local value = given()[name]
  if value ~= nil and options[name].valid(value) then
    return value
  end
  return options[name].default
end

---@return string[]
function M.problems()
  if vim.g.tine ~= nil and type(vim.g.tine) ~= "table" then
    return { "vim.g.tine must be a table. See :help tine-options." }
  end
  local problems = {}
  for name, value in pairs(given()) do
    if not options[name] then
      table.insert(problems, ("vim.g.tine.%s is not an option. See :help tine-options."):format(name))
    elseif not options[name].valid(value) then
      table.insert(problems, ("vim.g.tine.%s must be %s."):format(name, options[name].expected))
    end
  end
  return problems
end

return M
