-- The subcommands of :Coda.
local server = require("coda.server")

local M = {}
local commands = {}

--- The current file, or the working directory where the buffer has none.
local function here()
  local file = vim.api.nvim_buf_get_name(0)
  return vim.bo.buftype == "" and file ~= "" and file or vim.fn.getcwd()
end

local function describe(thread)
  return ("%s%s: %s"):format(thread.title, thread.committed and "" or " (draft)", thread.next_action)
end

--- A subcommand that runs `command` on the record that is named, or else on one that is picked.
local function on_thread(command, prompt)
  return function(name)
    if name then
      return server.execute(command, { name, here() })
    end
    server.execute("coda.parked", { here() }, function(threads)
      if #threads == 0 then
        return vim.notify("Nothing is parked.")
      end
      vim.ui.select(threads, { prompt = prompt, format_item = describe }, function(thread)
        return thread and server.execute(command, { thread.path })
      end)
    end)
  end
end

--- Leaves a draft that is done with for the buffer that it was parked from.
local function close(draft)
  if vim.api.nvim_get_current_buf() == draft and vim.fn.buflisted(vim.fn.bufnr("#")) == 1 then
    vim.cmd("silent buffer! #")
  end
  vim.api.nvim_buf_delete(draft, { force = true })
end

function commands.park()
  server.execute("coda.park", { here(), vim.fn.line(".") }, function()
    vim.cmd.startinsert()
  end)
end

function commands.commit()
  local draft = vim.api.nvim_get_current_buf()
  server.execute("coda.commit", { vim.uri_from_bufnr(draft) }, function(result)
    -- A slow commit hook leaves time to type more, and that must not be thrown away.
    if type(result.record) == "string" and vim.api.nvim_buf_is_valid(draft) and not vim.bo[draft].modified then
      close(draft)
    end
  end)
end

function commands.discard()
  local draft = vim.api.nvim_get_current_buf()
  server.execute("coda.discard", { vim.uri_from_bufnr(draft) }, function()
    close(draft)
  end)
end

commands.parked = on_thread("coda.jump", "Parked threads")
commands.resume = on_thread("coda.resume", "Resume")
commands.show = on_thread("coda.show", "Show the record of")

function commands.wrapup()
  if vim.fn.executable("git-wrapup") == 0 then
    return vim.notify("cannot find git-wrapup: install it on PATH", vim.log.levels.ERROR)
  end
  local folder = vim.fs.root(here(), ".git")
  vim.cmd("botright new")
  vim.fn.jobstart({ "git-wrapup" }, { term = true, cwd = folder })
  vim.cmd.startinsert()
end

function M.names()
  local names = vim.tbl_keys(commands)
  table.sort(names)
  return names
end

--- Runs `:Coda NAME [RECORD]`. Alone, it lists the parked threads.
function M.run(words)
  local command = commands[words[1] or "parked"]
  if not command then
    local known = table.concat(M.names(), ", ")
    return vim.notify((":Coda has no %q; it has %s"):format(words[1], known), vim.log.levels.ERROR)
  end
  command(words[2] and table.concat(words, " ", 2))
end

return M
