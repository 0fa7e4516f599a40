-- `tine/open` and `tine/forward`: lets the server ask the other language servers that Neovim runs.

local buffers = require("tine.buffers")

local M = {}

---Both are below the time that the server waits.
local START_MS, ANSWER_MS = 15000, 18000
---A server whose root is found by a function starts a moment after its buffer is loaded.
local ATTACH_MS = 500
local POLL_MS = 20
---Past so many buffers that only Tine uses, the oldest go.
local MAX_HIDDEN = 200

---@type integer[] Oldest first.
local loaded_by_tine = {}
---@type table<string, true> The file types for which no server came, though one is enabled.
local waited_in_vain = {}

---@param filter table
---@return vim.lsp.Client[]
local function other_clients(filter)
  return vim.tbl_filter(function(client)
    return client.name ~= "tine" and not client:is_stopped()
  end, vim.lsp.get_clients(filter))
end

---@return vim.lsp.Config[]
local function enabled_configs()
  if vim.lsp.get_configs then
    return vim.lsp.get_configs({ enabled = true })
  end
  return vim.tbl_map(function(name)
    return vim.lsp.config[name]
  end, vim.tbl_keys(vim.lsp._enabled_configs))
end

---Whether a server runs for such files, or is enabled to.
---@param filetype? string
---@return boolean
local function is_served(filetype)
  for _, config in ipairs(enabled_configs()) do
    if filetype and (not config.filetypes or vim.list_contains(config.filetypes, filetype)) then
      return true
    end
  end
  return vim.iter(other_clients({ _uninitialized = true })):any(function(client)
    return vim.iter(pairs(client.attached_buffers)):any(function(buf)
      return vim.api.nvim_buf_is_valid(buf) and vim.bo[buf].filetype == filetype
    end)
  end)
end

---Tells the server what it can ask for.
function M.announce()
  local has_servers = #other_clients({ _uninitialized = true }) > 0 or #enabled_configs() > 0
  require("tine.server").notify("tine/abilities", { languageServers = has_servers, terminal = true })
end

---Pauses the handler that calls it. Neovim runs each in a coroutine.
---@param start fun(resume: function)
---@return any ...
local function await(start)
  local handler = coroutine.running()
  start(vim.schedule_wrap(function(...)
    assert(coroutine.resume(handler, ...))
  end))
  return coroutine.yield()
end

---@param limit_ms integer
---@param condition fun(): boolean
local function wait_until(limit_ms, condition)
  local deadline = vim.uv.now() + limit_ms
  while not condition() and vim.uv.now() < deadline do
    await(function(resume)
      vim.defer_fn(resume, POLL_MS)
    end)
  end
end

---@param buf integer
---@return boolean
local function is_hidden(buf)
  return vim.api.nvim_buf_is_loaded(buf) and vim.b[buf].tine_hidden == true and not vim.bo[buf].modified
end

---Loads a file with no window, no place in the list of buffers and no swap file, until the user comes to it.
---@param buf integer
local function load_hidden(buf)
  vim.bo[buf].swapfile = false
  -- Reading a file draws a message, and a user's autocommand may fail.
  local read, problem = pcall(vim.api.nvim_command, ("silent call bufload(%d)"):format(buf))
  if not read then
    vim.lsp.log.warn("tine", problem)
  end
  vim.b[buf].tine_hidden = true
  table.insert(loaded_by_tine, buf)
  vim.api.nvim_create_autocmd("BufWinEnter", {
    buffer = buf,
    callback = function()
      -- Commands that only borrow a window for the buffer fire this too.
      if vim.fn.win_gettype() ~= "autocmd" then
        vim.b[buf].tine_hidden, vim.bo[buf].swapfile = nil, vim.go.swapfile
        return true
      end
    end,
  })
end

local function unload_oldest()
  while #loaded_by_tine > MAX_HIDDEN do
    local buf = table.remove(loaded_by_tine, 1)
    if is_hidden(buf) then
      vim.api.nvim_buf_delete(buf, { unload = true })
    end
  end
end

---@param uri string
local function tell_of_deletion(uri)
  local changes = { { uri = uri, type = vim.lsp.protocol.FileChangeType.Deleted } }
  for _, client in ipairs(other_clients({})) do
    client:notify("workspace/didChangeWatchedFiles", { changes = changes })
  end
end

---@param uri string
---@return { uri: string, buf?: integer, fresh: boolean }
local function load(uri)
  local path = vim.uri_to_fname(uri)
  local is_loaded = vim.fn.bufloaded(path) == 1
  if not is_loaded and not vim.uv.fs_stat(path) then
    tell_of_deletion(uri)
    return { uri = uri, fresh = false }
  elseif not is_loaded and not is_served(vim.filetype.match({ filename = path })) then
    return { uri = uri, fresh = false }
  end
  local buf = vim.uri_to_bufnr(uri)
  if not is_loaded then
    load_hidden(buf)
  end
  return { uri = vim.uri_from_bufnr(buf), buf = buf, fresh = not is_loaded }
end

---@param buf integer
local function await_servers(buf)
  local function clients()
    return other_clients({ bufnr = buf, _uninitialized = true })
  end
  local filetype = vim.bo[buf].filetype
  if is_served(filetype) and not waited_in_vain[filetype] then
    wait_until(ATTACH_MS, function()
      return #clients() > 0
    end)
    waited_in_vain[filetype] = #clients() == 0 or nil
  end
  wait_until(START_MS, function()
    return #clients() == #other_clients({ bufnr = buf })
  end)
end

---@param client vim.lsp.Client
---@param buf integer
local function reopen(client, buf)
  local uri = vim.uri_from_bufnr(buf)
  local line_end = vim.bo[buf].fileformat == "dos" and "\r\n" or "\n"
  local lines = table.concat(vim.api.nvim_buf_get_lines(buf, 0, -1, false), line_end)
  client:notify("textDocument/didClose", { textDocument = { uri = uri } })
  client:notify("textDocument/didOpen", {
    textDocument = {
      uri = uri,
      languageId = client.get_language_id(buf, vim.bo[buf].filetype),
      version = vim.lsp.util.buf_versions[buf],
      text = lines .. (vim.bo[buf].eol and line_end or ""),
    },
  })
end

---@param buf integer
---@param params tine.OpenParams
---@return tine.LanguageServer[]
local function servers_of(buf, params)
  return vim.tbl_map(function(client)
    if params.reopen then
      reopen(client, buf)
    end
    local methods = vim.tbl_filter(function(method)
      return client:supports_method(method, buf)
    end, params.methods)
    return { id = tostring(client.id), name = client.name, encoding = client.offset_encoding, methods = methods }
  end, other_clients({ bufnr = buf }))
end

---@param params tine.OpenParams
---@return tine.OpenFiles
function M.open(_, params)
  await(require("tine.view.window").when_unlocked)
  unload_oldest()
  buffers.refresh_all()
  local files = {}
  for _, file in ipairs(vim.tbl_map(load, params.uris)) do
    local buf, servers = file.buf, {}
    if buf and vim.api.nvim_buf_is_loaded(buf) then
      await_servers(buf)
      servers = servers_of(buf, params)
    end
    table.insert(
      files,
      { uri = file.uri, fresh = file.fresh, hidden = buf ~= nil and is_hidden(buf), servers = servers }
    )
  end
  return { files = files }
end

---The diagnostics that a client has published on a line, counted from 0.
---@param client vim.lsp.Client
---@param buf integer
---@param line integer
---@return lsp.Diagnostic[]
local function published(client, buf, line)
  local found = vim.diagnostic.get(buf, { namespace = vim.lsp.diagnostic.get_namespace(client.id), lnum = line })
  return vim.tbl_map(function(diagnostic)
    return diagnostic.user_data.lsp
  end, found)
end

---@param forwarded tine.ForwardParams
---@param context lsp.HandlerContext
---@return tine.Forwarded? result
---@return lsp.ResponseError? failure
function M.forward(_, forwarded, context)
  local function refusal(message)
    return nil, vim.lsp.rpc.rpc_response_error(vim.lsp.protocol.ErrorCodes.InternalError, message)
  end
  local client = vim.lsp.get_client_by_id(tonumber(forwarded.server) --[[@as integer]])
  if not client then
    return refusal("It has stopped.")
  end
  local buf, params = vim.uri_to_bufnr(forwarded.uri), forwarded.params
  if forwarded.method == "textDocument/codeAction" and #params.context.diagnostics == 0 then
    params.context.diagnostics = published(client, buf, params.range.start.line)
  end
  local answer
  local sent, id = client:request(forwarded.method, params, function(failure, result)
    answer = { failure = failure, result = result }
  end, buf)
  wait_until(ANSWER_MS, function()
    return answer ~= nil or not sent or client:is_stopped()
  end)
  -- So that the server knows of any typing from meanwhile.
  buffers.flush(assert(vim.lsp.get_client_by_id(context.client_id)))
  if not answer and id and not client:is_stopped() then
    client:cancel_request(id)
    return refusal(("It gave no answer in %d seconds. Use Grep for now."):format(ANSWER_MS / 1000))
  elseif not answer then
    return refusal("It has stopped.")
  elseif answer.failure then
    return refusal(answer.failure.message)
  end
  return answer.result == nil and vim.empty_dict() or { result = answer.result }
end

return M
