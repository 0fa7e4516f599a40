-- The proposed side of an approval's diff, which the user may edit. What they typed outlasts the diff's windows.

local M = {}

---@type table<string, string[]> The lines of each proposal that was edited, by approval.
local edited = {}

---@param approval tine.Approval
---@param buf integer It holds the proposed side.
function M.make_editable(approval, buf)
  vim.bo[buf].modifiable = true
  if edited[approval.id] then
    vim.api.nvim_buf_set_lines(buf, 0, -1, false, edited[approval.id])
  end
  vim.bo[buf].undolevels = vim.go.undolevels
  vim.api.nvim_buf_attach(buf, false, {
    on_lines = function()
      edited[approval.id] = vim.api.nvim_buf_get_lines(buf, 0, -1, false)
    end,
  })
end

---The proposed text, if the user has changed it.
---@param approval tine.Approval
---@return string?
function M.edited(approval)
  local lines = edited[approval.id]
  if not lines then
    return nil
  end
  local text = table.concat(lines, "\n")
  return text ~= "" and vim.endswith(approval.edit.after, "\n") and text .. "\n" or text
end

return M
