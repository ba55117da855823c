-- Works the plugin as a person would. Any error ends Neovim with a failure.
local steps = coroutine.create(function()
  -- It yields rather than blocks, so that Neovim goes on reading keys.
  local function await(what, has_happened)
    local deadline = os.time() + 90
    while not has_happened() do
      assert(os.time() < deadline, "this did not happen: " .. what)
      coroutine.yield()
    end
  end
  local function is_at(line)
    return function()
      return vim.fn.expand("%:.") == "src/retry.rs" and vim.fn.line(".") == line
    end
  end
  local function asks_on(first, last)
    local marks = vim.api.nvim_buf_get_extmarks(0, -1, { first - 1, 0 }, { last - 1, -1 }, { details = true })
    return vim.inspect(marks):find("Where would you start")
  end

  vim.api.nvim_input("4G:Coda park<CR>")
  await("the draft opens for typing", function()
    return vim.bo.filetype == "markdown" and vim.fn.mode() == "i"
  end)
  vim.api.nvim_input("continue")
  await("the hint is on the typed line", function()
    return asks_on(vim.fn.line("."), vim.fn.line("."))
  end)
  vim.api.nvim_input(" at src/retry.rs:6")
  await("the hint clears", function()
    return not asks_on(1, vim.fn.line("$"))
  end)
  vim.api.nvim_input("<Esc>:Coda commit<CR>")
  await("the commit leads back", is_at(4))

  vim.ui.select = function(threads, options, choose) -- luacheck: ignore 122
    assert(#threads == 1 and options.format_item(threads[1]):find("continue at"))
    choose(threads[1])
  end
  vim.api.nvim_input(":enew<CR>:Coda parked<CR>")
  await("the list leads to the anchor", is_at(6))
  vim.api.nvim_input("gg")
  await("the cursor moves away", is_at(1))
  vim.api.nvim_input(":Coda resume retr nothing<CR>")
  await("every word of a name counts", function()
    return vim.fn.execute("messages"):find("no record has `retr nothing`")
  end)
  vim.api.nvim_input("<CR>:Coda resume<CR>")
  await("resuming leads to the anchor", is_at(6))
  assert(#vim.lsp.get_clients() == 1, "one server serves every buffer")
end)

local function go_on()
  local is_well, failure = coroutine.resume(steps)
  if not is_well then
    io.stderr:write(failure, "\n", vim.fn.execute("messages"))
    vim.cmd("cquit")
  elseif coroutine.status(steps) == "dead" then
    vim.cmd("qall!")
  else
    vim.defer_fn(go_on, 10)
  end
end
go_on()
