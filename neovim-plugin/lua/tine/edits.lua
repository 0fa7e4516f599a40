-- Puts Tine's edits into open buffers, each as one undo step, and writes them to disk.

local buffers = require("tine.buffers")

local M = {}

---@param buf integer
local function close_undo_step(buf)
  vim.bo[buf].undolevels = vim.bo[buf].undolevels
end

---@param buf integer
---@param version? integer|vim.NIL The version that the edit was computed on.
---@return string?
local function obstacle(buf, version)
  if not vim.bo[buf].modifiable or vim.bo[buf].readonly then
    return "The file is open read-only in Neovim."
  end
  local tick = vim.b[buf].changedtick
  if vim.fn.getcmdwintype() ~= "" then
    return "stale"
  elseif not buffers.refresh(buf) then
    return "The file has unsaved text in Neovim and has also changed on disk. The user must save or reload it first."
  end
  local typed_since = type(version) == "number" and version ~= vim.lsp.util.buf_versions[buf]
  return (typed_since or tick ~= vim.b[buf].changedtick) and "stale" or nil
end

---Unlike Neovim's own handler, it tells the server when an edit was computed on text that has since changed.
---@param params lsp.ApplyWorkspaceEditParams
---@param context lsp.HandlerContext
---@return lsp.ApplyWorkspaceEditResult
function M.apply(_, params, context)
  local client = assert(vim.lsp.get_client_by_id(context.client_id))
  local documents = {}
  for uri in pairs(params.edit.changes or {}) do
    documents[vim.uri_to_bufnr(uri)] = vim.NIL
  end
  for _, change in ipairs(params.edit.documentChanges or {}) do
    documents[vim.uri_to_bufnr(change.textDocument.uri)] = change.textDocument.version or vim.NIL
  end
  for buf, version in pairs(documents) do
    local reason = obstacle(buf, version)
    if reason then
      buffers.flush(client)
      return { applied = false, failureReason = reason }
    end
  end
  vim.iter(pairs(documents)):each(close_undo_step)
  vim.lsp.util.apply_workspace_edit(params.edit, client.offset_encoding)
  vim.iter(pairs(documents)):each(close_undo_step)
  buffers.flush(client)
  return { applied = true }
end

---No autocommand runs, so nothing reformats the file.
---@param params tine.SaveParams
---@return table? result
---@return lsp.ResponseError? failure
function M.save(_, params)
  local buf = vim.uri_to_bufnr(params.uri)
  local fixeol = vim.bo[buf].fixeol
  vim.bo[buf].fixeol = false
  local written, problem
  vim.api.nvim_buf_call(buf, function()
    written, problem = pcall(vim.api.nvim_command, "silent noautocmd lockmarks write ++p")
  end)
  vim.bo[buf].fixeol = fixeol
  if not written then
    return nil, vim.lsp.rpc.rpc_response_error(vim.lsp.protocol.ErrorCodes.InternalError, tostring(problem))
  end
  buffers.mark_in_step(buf)
  -- Some language servers check a file only when it is saved, and their findings go to the model.
  for _, client in ipairs(vim.lsp.get_clients({ bufnr = buf, method = "textDocument/didSave" })) do
    if client.name ~= "tine" then
      client:notify("textDocument/didSave", { textDocument = { uri = params.uri } })
    end
  end
  return vim.empty_dict()
end

return M
