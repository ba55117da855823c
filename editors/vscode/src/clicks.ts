const DOUBLE_CLICK_MS = 700;

/**
 * Runs one action at a time. What an action removes from the screen has a neighbour, which moves
 * under the pointer and would take the second half of a double click.
 */
export class Clicks {
  private isRunning = false;
  private quietFrom = 0;

  /** Whether a click now is likely the second half of the one that began the last action. */
  isEcho(): boolean {
    return this.isRunning || Date.now() < this.quietFrom;
  }

  /** Notes that the person has done something else since. */
  forget(): void {
    this.quietFrom = 0;
  }

  /** `action` returns whether it has removed anything. */
  async alone(action: () => Promise<boolean>): Promise<void> {
    if (this.isRunning) {
      return;
    }
    this.isRunning = true;
    try {
      this.quietFrom = (await action()) ? Date.now() + DOUBLE_CLICK_MS : 0;
    } finally {
      this.isRunning = false;
    }
  }
}
