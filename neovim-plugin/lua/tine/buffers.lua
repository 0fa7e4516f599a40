-- Keeps the server and the user's file buffers in step: unsaved text, diagnostics, and files changed on disk.

local report = require("tine.report")

local M = {}

local DIAGNOSTICS_DELAY_MS = 30
local MAX_SHARED_BYTES = 10 * 1024 * 1024

---@type table<string, true>
local folders = {}
---@type table<integer, true> Buffers whose diagnostics are still to be sent.
local unsent = {}
---@type table<integer, true> Buffers with unsaved text whose file has changed too.
local diverged = {}
---@type table<integer, true> Buffers whose file did not exist when they were opened.
local fileless = {}
---@type table<integer, true> Buffers whose file the user knows to be deleted.
local deleted = {}
local reload_due = false

---@param path string
---@return string
local function real(path)
  return vim.uv.fs_realpath(path) or path
end

---@param buf integer
---@return boolean
function M.is_file(buf)
  local name = vim.api.nvim_buf_get_name(buf)
  return vim.api.nvim_buf_is_loaded(buf)
    and vim.bo[buf].buftype == ""
    and name ~= ""
    and not name:find("^%w[%w+.-]*://")
end

---Any notification first sends the changes that Neovim is holding back.
---@param client vim.lsp.Client
function M.flush(client)
  client:notify("$/setTrace", { value = "off" })
end

---Whether Neovim got a diagnostic by asking a server. The name of its namespace then goes on after the client's id.
---@param diagnostic vim.Diagnostic
---@return boolean
local function is_pulled(diagnostic)
  return vim.diagnostic.get_namespace(diagnostic.namespace).name:find("lsp%..+%.%d+%..+$") ~= nil
end

---Errors and warnings, on all lines or from `first` to `last`.
---@param buf integer
---@param first? integer
---@param last? integer
---@return tine.Diagnostic[]
function M.diagnostics(buf, first, last)
  local found = {}
  for _, diagnostic in ipairs(vim.diagnostic.get(buf, { severity = { min = vim.diagnostic.severity.WARN } })) do
    if not first or (diagnostic.end_lnum + 1 >= first and diagnostic.lnum + 1 <= last) then
      table.insert(found, {
        line = diagnostic.lnum + 1,
        endLine = diagnostic.end_lnum + 1,
        message = diagnostic.message,
        pulled = is_pulled(diagnostic),
      })
    end
  end
  return found
end

local function send_diagnostics()
  local server = require("tine.server")
  for buf in pairs(unsent) do
    -- A server may report on a file that is not loaded.
    if vim.api.nvim_buf_is_valid(buf) and vim.bo[buf].buftype == "" and vim.api.nvim_buf_get_name(buf) ~= "" then
      server.notify("tine/diagnostics", { uri = vim.uri_from_bufnr(buf), diagnostics = M.diagnostics(buf) })
    end
  end
  unsent = {}
end

---@param buf integer
local function diagnostics_changed(buf)
  if not next(unsent) then
    vim.defer_fn(send_diagnostics, DIAGNOSTICS_DELAY_MS)
  end
  unsent[buf] = true
end

---@param buf integer
local function attach(buf)
  local client = require("tine.server").client()
  if not client or client.attached_buffers[buf] or not M.is_file(buf) or vim.bo[buf].binary then
    return
  end
  local path = real(vim.api.nvim_buf_get_name(buf))
  fileless[buf] = fileless[buf] or not vim.uv.fs_stat(path) or nil
  local inside = vim.iter(pairs(folders)):any(function(folder)
    return vim.fs.relpath(real(folder), path) ~= nil
  end)
  if inside and vim.api.nvim_buf_get_offset(buf, vim.api.nvim_buf_line_count(buf)) <= MAX_SHARED_BYTES then
    vim.lsp.buf_attach_client(buf, client.id)
  end
end

---@param folder string
local function announce(folder)
  local added = { { uri = vim.uri_from_fname(folder), name = folder } }
  require("tine.server").notify("workspace/didChangeWorkspaceFolders", { event = { added = added, removed = {} } })
end

---@param folder string
function M.add_folder(folder)
  if not folders[folder] then
    folders[folder] = true
    announce(folder)
    vim.iter(vim.api.nvim_list_bufs()):each(attach)
  end
end

---Call it when a buffer has been read or written.
---@param buf integer
function M.mark_in_step(buf)
  diverged[buf], fileless[buf], deleted[buf] = nil, nil, nil
end

---Attaches a new server to the workspace's buffers, now and as they are opened.
---@param client vim.lsp.Client
function M.follow(client)
  folders[client.root_dir] = true
  for folder in pairs(folders) do
    if folder ~= client.root_dir then
      announce(folder)
    end
  end
  local group = vim.api.nvim_create_augroup("tine.buffers", {})
  vim.api.nvim_create_autocmd({ "BufReadPost", "BufNewFile", "BufWritePost" }, {
    group = group,
    callback = function(event)
      M.mark_in_step(event.buf)
      -- After the other autocommands, so that the buffer has its file type.
      vim.schedule(function()
        if vim.api.nvim_buf_is_valid(event.buf) then
          attach(event.buf)
        end
      end)
    end,
  })
  vim.api.nvim_create_autocmd("DiagnosticChanged", {
    group = group,
    callback = function(event)
      diagnostics_changed(event.buf)
    end,
  })
  vim.api.nvim_create_autocmd("LspAttach", { group = group, callback = require("tine.languages").announce })
  for _, diagnostic in ipairs(vim.diagnostic.get()) do
    unsent[diagnostic.bufnr] = true
  end
  send_diagnostics()
  vim.iter(vim.api.nvim_list_bufs()):each(attach)
end

---Reloads a buffer whose file has changed, unless that would lose unsaved text. It never prompts.
---@param buf integer
---@return boolean in_step
function M.refresh(buf)
  local name = vim.fn.fnamemodify(vim.api.nvim_buf_get_name(buf), ":~:.")
  local function diverge()
    if not diverged[buf] then
      report.warn(name .. " changed on disk. Your unsaved text is kept; :e! loads the file.")
    end
    diverged[buf] = true
  end
  local command = "silent checktime " .. buf
  -- For a file that has come to exist, `:checktime` prompts whatever an autocommand says.
  if fileless[buf] and vim.uv.fs_stat(vim.api.nvim_buf_get_name(buf)) then
    if vim.bo[buf].modified then
      diverge()
      return false
    end
    command = "silent edit"
  end
  local watcher = vim.api.nvim_create_autocmd("FileChangedShell", {
    buffer = buf,
    callback = function()
      local reason = vim.v.fcs_reason
      vim.v.fcs_choice = (reason == "conflict" or reason == "deleted") and "" or "reload"
      if reason == "conflict" then
        diverge()
      elseif reason == "deleted" and not deleted[buf] then
        deleted[buf] = true
        report.warn(name .. " was deleted. Its buffer is kept.")
      end
    end,
  })
  vim.api.nvim_buf_call(buf, function()
    local checked, problem = pcall(vim.api.nvim_command, command)
    if not checked then
      report.warn(("%s could not be reloaded: %s"):format(name, problem))
    end
  end)
  vim.api.nvim_del_autocmd(watcher)
  return not diverged[buf]
end

---Looks at every buffer, since a command may also change files that no checkpoint covers.
function M.refresh_all()
  for buf in vim.iter(vim.api.nvim_list_bufs()):filter(M.is_file) do
    local is_unwanted = vim.b[buf].tine_hidden and not vim.bo[buf].modified
    if is_unwanted and not vim.uv.fs_stat(vim.api.nvim_buf_get_name(buf)) then
      vim.api.nvim_buf_delete(buf, {})
    else
      M.refresh(buf)
    end
  end
end

---The same, as soon as buffers may be changed.
function M.reload()
  if reload_due then
    return
  end
  reload_due = true
  vim.schedule(function()
    require("tine.view.window").when_unlocked(function()
      reload_due = false
      M.refresh_all()
    end)
  end)
end

return M
