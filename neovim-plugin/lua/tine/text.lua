-- Shapes text from users, files and models for buffers, titles and bars.

local M = {}

---@param text string
---@return string[]
function M.lines(text)
  return vim.split(text:gsub("\r\n", "\n"), "\n", { plain = true })
end

---@param text string
---@return string
function M.one_line(text)
  return (text:gsub("[%z\1-\31\127]+", " "))
end

---One line of at most `width` screen cells.
---@param text string
---@param width integer
---@return string
function M.fit(text, width)
  text = M.one_line(text)
  if vim.api.nvim_strwidth(text) <= width then
    return text
  end
  local room = width - vim.api.nvim_strwidth("…")
  return room > 0 and vim.fn.matchstr(text, ("^.*\\%%<%dv"):format(room + 2)) .. "…" or ""
end

---One line of exactly `width` screen cells.
---@param text string
---@param width integer
---@return string
function M.pad(text, width)
  text = M.fit(text, width)
  return text .. (" "):rep(width - vim.api.nvim_strwidth(text))
end

---For a winbar or a status line, where `%` would start an expression.
---@param text string
---@return string
function M.literal(text)
  return (M.one_line(text):gsub("%%", "%%%%"))
end

return M
