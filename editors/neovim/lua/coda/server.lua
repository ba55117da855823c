-- Starts coda-lsp and sends it commands. One server serves every repository.
local M = {}

-- The server has shown its own message for a request that fails with this code.
local REQUEST_FAILED = -32803

function M.program()
  return vim.g.coda_server or "coda-lsp"
end

--- What keeps the server from starting, if anything does.
function M.obstacle()
  if vim.fn.has("nvim-0.11") == 0 then
    return "coda needs Neovim 0.11 or later"
  elseif vim.fn.executable(M.program()) == 0 then
    return ("cannot find %s: install coda-lsp, or set vim.g.coda_server"):format(M.program())
  end
end

local function running()
  return vim.lsp.get_clients({ name = "coda" })[1]
end

--- The server is sent only Markdown, so it has to be told of the other files with unsaved changes.
function M.tell_unsaved(client)
  client = client or running()
  local uris = {}
  for _, buffer in ipairs(client and vim.fn.getbufinfo({ bufmodified = 1 }) or {}) do
    if buffer.name ~= "" and vim.bo[buffer.bufnr].buftype == "" then
      table.insert(uris, vim.uri_from_bufnr(buffer.bufnr))
    end
  end
  return client and client:notify("coda/didChangeUnsaved", { uris = uris })
end

--- Lines below the answer do not wrap by themselves.
local function wrapped(diagnostic)
  local room = math.max(20, vim.api.nvim_win_get_width(0) - diagnostic.col - 16)
  local lines = {}
  for word in diagnostic.message:gmatch("%S+") do
    if #lines > 0 and #lines[#lines] + #word < room then
      lines[#lines] = lines[#lines] .. " " .. word
    else
      table.insert(lines, word)
    end
  end
  return table.concat(lines, "\n")
end

local function start(options)
  local config = { name = "coda", cmd = { M.program() }, root_dir = vim.fs.root(vim.fn.getcwd(), ".git") }
  -- By default Neovim shows no words for a diagnostic, and none at all until insert mode ends.
  config.on_init = function(client)
    local namespace = vim.lsp.diagnostic.get_namespace(client.id)
    local shown = { virtual_text = false, virtual_lines = { format = wrapped }, update_in_insert = true }
    vim.diagnostic.config(shown, namespace)
    M.tell_unsaved(client)
  end
  options.reuse_client = function(client)
    return client.name == "coda" and not client:is_stopped()
  end
  return vim.lsp.get_client_by_id(vim.lsp.start(config, options) or -1)
end

function M.attach(buffer)
  -- Hover windows and other scratch buffers are often Markdown too.
  if vim.bo[buffer].buftype == "" and not M.obstacle() then
    start({ bufnr = buffer })
  end
end

--- Runs a command of the server's, from any buffer, and gives its result to `on_done`.
function M.execute(command, arguments, on_done)
  local obstacle = M.obstacle()
  if obstacle then
    return vim.notify(obstacle, vim.log.levels.ERROR)
  end
  local client = start({ attach = false })
  if not client or not vim.wait(5000, function() return client.initialized end, 1) then
    return vim.notify("coda-lsp did not start: see :checkhealth coda", vim.log.levels.ERROR)
  end
  M.tell_unsaved(client)
  client:request("workspace/executeCommand", { command = command, arguments = arguments }, function(failure, result)
    if not failure then
      return on_done and on_done(result)
    elseif failure.code ~= REQUEST_FAILED then
      vim.notify(failure.message, vim.log.levels.ERROR)
    end
  end)
end

return M
