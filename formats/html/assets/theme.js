// Follows the system's light or dark setting until the reader presses the button.
{
    const root = document.documentElement;
    const system = matchMedia("(prefers-color-scheme: dark)");

    /** @param {boolean} dark */
    const apply = (dark) => {
        root.dataset.theme = dark ? "dark" : "light";
        dispatchEvent(new Event("themechange"));
    };

    apply(system.matches);
    system.addEventListener("change", () => apply(system.matches));
    addEventListener("click", ({ target }) => {
        if (target instanceof Element && target.id === "theme") apply(root.dataset.theme !== "dark");
    });
}
